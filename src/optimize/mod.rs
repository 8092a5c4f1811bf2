//! The search for modes: of the joint posterior, or of the marginal one with effects integrated out.

mod convergence;
mod diagnose;
mod joint;
mod joint_search;
mod kink;
pub(crate) mod laplace;
mod modes;
mod newton;
mod objective;
mod pilot;
mod scan;
mod search;
mod starts;
mod trust_region;

pub(crate) use diagnose::{Cause, Failure, too_sharp};
pub(crate) use joint::{JointDensity, Programs};
pub(crate) use joint_search::{nowhere, search};
pub(crate) use modes::{Mode, Searched};
pub(crate) use newton::{End, Stop, improve, maximise};
pub(crate) use objective::{Monitor, Objective, Point};
pub(crate) use search::feasible;
pub(crate) use starts::Starts;
