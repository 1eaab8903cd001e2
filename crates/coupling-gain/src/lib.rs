//! Measures how strongly an agent's opinion follows its neighbours'.
