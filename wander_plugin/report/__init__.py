"""One self-contained HTML page. Each section is a function from a `Person` to markup; `page.py` lists them."""
