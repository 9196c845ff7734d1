"""`watch`: a page that shows a model as it learns."""
