"""The heads: what turns tokens' sums into answers, and all that differs between them."""
