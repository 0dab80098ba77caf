"""Build the manual with: sphinx-build -W docs docs/_build"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "_extensions"))

project = html_title = "tiewise"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "api_reference", "term_reference"]
exclude_patterns = ["_build"]
default_role = "code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_show_copyright = False
# The pages are peers, so they go in the sidebar and not across the header.
html_theme_options = {"navbar_center": []}
html_sidebars = {"**": ["globaltoc"]}
