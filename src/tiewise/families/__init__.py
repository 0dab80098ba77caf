"""The public functions of each family of models. They assemble the layers below."""
