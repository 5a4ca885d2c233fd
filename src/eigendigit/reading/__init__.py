"""From a page to ink, to lines or cells, to text, to fields; teaching; exports."""
