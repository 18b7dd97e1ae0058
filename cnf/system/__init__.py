"""What the operating system provides: safe writes, pipes, threads, memory limits, text as bytes, and the terminal."""
