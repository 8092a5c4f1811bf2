//! Scores that compare models.
