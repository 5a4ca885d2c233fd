"""From a picture to a sheet: how much darker than its paper each pixel is."""
