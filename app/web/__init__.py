"""The Gradio page: a file for each tab, with its JavaScript and CSS in `static`."""
