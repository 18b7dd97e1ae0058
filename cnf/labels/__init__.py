"""What a label means: its spelling, its scheme, the spans that it marks, layers and partial labels."""
