"""Build the manual with: sphinx-build -W docs docs/_build"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "_extensions"))

project = html_title = "tiewise"
extensions = ["myst_parser", "term_reference"]
exclude_patterns = ["_build"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
html_theme = "pydata_sphinx_theme"
html_show_copyright = False
# The pages are peers, so they go in the sidebar and not across the header.
html_theme_options = {"navbar_center": []}
html_sidebars = {"**": ["globaltoc"]}
