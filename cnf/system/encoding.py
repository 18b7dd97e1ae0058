"""Text as bytes. Tokens and labels are bytes in any encoding, and strings stand for them without loss."""


def to_str(text: bytes) -> str:
    """A string that `to_bytes` turns back into the same bytes, whatever their encoding."""
    return text.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def charset_of(text: bytes) -> str:
    """ascii, utf-8 (and beyond ASCII), or other"""
    if text.isascii():
        return "ascii"
    valid_part = text.decode(errors="ignore").encode()
    return "utf-8" if len(valid_part) == len(text) else "other"


def widest_charset(*charsets: str) -> str:
    return max(charsets, key=["ascii", "utf-8", "other"].index)
