//! Measures how a language model adopts and retains beliefs as more of its peers hold them.
