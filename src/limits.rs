//! Sizes past which a job is refused.
