"""What the operating system provides: safe writes, threads, memory limits, text as bytes, and the terminal."""
