//! Files with zero bytes, and with lines that end in CR or CRLF.
