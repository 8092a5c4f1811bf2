//! Distributions of whole vectors and matrices. None reaches the engine: a model's expansion
//! writes each as distributions of single numbers.

use super::basic::Basic;
use super::dist::Dist;
use super::domain::{Arg, ArgRole, Domain};
use super::{flat, normal};
use crate::expr::Expr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Joint {
    Normal,
    NormalCholesky,
    Lkj,
    LkjCholesky,
    Dirichlet,
}

const MEAN: Arg = Arg::new(&["mean", "mu", "Mu"], Domain::Real, ArgRole::Location);
const SDS: Arg = Arg::new(&["sigma", "sd"], Domain::Positive, ArgRole::Scale);
const ETA: Arg = Arg::new(&["eta"], Domain::Positive, ArgRole::Shape);

static NORMAL: Basic = Basic {
    names: &["multi_normal", "dmvnorm", "dmultinormal"],
    args: &[MEAN, Arg::new(&["Sigma", "SIGMA", "Rho"], Domain::Real, ArgRole::Shape), SDS],
    ..flat::FAMILY
};

static NORMAL_CHOLESKY: Basic = Basic {
    names: &["multi_normal_cholesky"],
    args: &[MEAN, Arg::new(&["L"], Domain::Real, ArgRole::Shape), SDS],
    ..flat::FAMILY
};

static LKJ: Basic =
    Basic { names: &["lkj_corr", "dlkjcorr", "lkjcorr"], args: &[ETA], ..flat::FAMILY };

static LKJ_CHOLESKY: Basic = Basic { names: &["lkj_corr_cholesky"], args: &[ETA], ..flat::FAMILY };

static DIRICHLET: Basic = Basic {
    names: &["dirichlet", "ddirichlet"],
    args: &[Arg::new(&["alpha"], Domain::Positive, ArgRole::Shape)],
    ..flat::FAMILY
};

impl Joint {
    pub(crate) const ALL: [Self; 5] =
        [Self::Normal, Self::NormalCholesky, Self::Lkj, Self::LkjCholesky, Self::Dirichlet];

    pub(crate) fn family(self) -> &'static Basic {
        match self {
            Self::Normal => &NORMAL,
            Self::NormalCholesky => &NORMAL_CHOLESKY,
            Self::Lkj => &LKJ,
            Self::LkjCholesky => &LKJ_CHOLESKY,
            Self::Dirichlet => &DIRICHLET,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.family().names[0]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|joint| joint.family().names.contains(&name))
    }

    pub(crate) fn of(self, args: impl IntoIterator<Item = Expr>) -> Dist {
        Dist::new(self.family(), args.into_iter().collect())
    }
}

impl Dist {
    pub(crate) fn normal(mean: impl Into<Expr>, sd: impl Into<Expr>) -> Self {
        Self::new(&normal::FAMILY, vec![mean.into(), sd.into()])
    }
}

impl<A> Dist<A> {
    pub(crate) fn joint(&self) -> Option<Joint> {
        Joint::named(self.family.name())
    }

    /// Whether argument `position` is in a list, which a vector may stand for.
    pub(crate) fn takes_list(&self, position: usize) -> bool {
        let (family, position) = self.family.owner(position);
        match family.name() {
            "dordlogit" => position > 0,
            "dcategorical" | "categorical_logit" => true,
            _ => false,
        }
    }

    /// How many components a mixture has, if argument `position` is its only share.
    pub(crate) fn shares_at(&self, position: usize) -> Option<usize> {
        let (family, _) = self.family.owner(position);
        let parts = family.parts();
        (family.name() == "mixture" && parts[0].args.start == 1).then_some(parts.len())
    }

    /// Whether its values are few and known, so that they can be summed over.
    pub(crate) fn has_few_states(&self) -> bool {
        ["dbern", "dcategorical", "categorical_logit", "markov"].contains(&self.family.name())
    }
}
