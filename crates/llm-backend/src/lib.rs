//! Local and hosted language models behind two batch traits, with a response store and a budget.
