"""The chain: a linear-chain CRF over the tokens of a sentence."""
