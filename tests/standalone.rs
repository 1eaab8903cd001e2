//! Each piece stands alone.
