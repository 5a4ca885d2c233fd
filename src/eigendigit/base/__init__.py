"""What every layer needs: errors, safe writes, threads, progress."""
