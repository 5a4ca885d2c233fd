"""The review store, the JSON API and the page."""
