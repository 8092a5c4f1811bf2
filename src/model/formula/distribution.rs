//! From a call right of `~` to a family with all its arguments.

use super::arguments::{Argument, Call, Slots};
use super::expression::{Step, Steps};
use super::fault::{Fault, Parsed, fault};
use crate::dist::{FAMILIES, Family, ordered_logit};
use crate::error::Error;
use crate::expr::Func;

/// A distribution whose names have no meaning yet.
pub(super) struct Density<'a> {
    pub(super) family: &'static Family,
    pub(super) args: Vec<Steps<'a>>,
    /// Whether the last argument stands for all the cutpoints, with no `c(...)` around it.
    pub(super) whole_cutpoints: bool,
}

/// The values of the last arguments where they are left out, as in R.
const DEFAULTS: [(&str, &[f64]); 8] = [
    ("dnorm", &[0.0, 1.0]),
    ("dlnorm", &[0.0, 1.0]),
    ("dunif", &[0.0, 1.0]),
    ("dexp", &[1.0]),
    ("dcauchy", &[0.0, 1.0]),
    ("dgamma", &[1.0]),
    ("dstudent", &[0.0, 1.0]),
    ("custom", &[f64::NEG_INFINITY, f64::INFINITY]),
];

/// A name of Stan's for one of our families with other arguments.
struct Variant {
    name: &'static str,
    family: &'static str,
    slots: Slots<'static>,
    rewrite: fn(&mut Vec<Steps>),
}

const VARIANTS: [Variant; 6] = [
    Variant {
        name: "std_normal",
        family: "dnorm",
        slots: &[],
        rewrite: |args| args.extend([0.0, 1.0].map(|x| vec![Step::Number(x)])),
    },
    Variant {
        name: "bernoulli_logit",
        family: "dbern",
        slots: &[&["alpha"]],
        rewrite: |args| args[0].push(Step::Call(Func::InvLogit)),
    },
    Variant {
        name: "binomial_logit",
        family: "dbinom",
        slots: &[&["N"], &["alpha"]],
        rewrite: |args| args[1].push(Step::Call(Func::InvLogit)),
    },
    Variant {
        name: "poisson_log",
        family: "dpois",
        slots: &[&["alpha"]],
        rewrite: |args| args[0].push(Step::Call(Func::Exp)),
    },
    Variant {
        name: "neg_binomial_2_log",
        family: "dgampois",
        slots: &[&["eta"], &["phi"]],
        rewrite: |args| args[0].push(Step::Call(Func::Exp)),
    },
    Variant {
        name: "beta_binomial",
        family: "dbetabinom",
        slots: &[&["N"], &["alpha"], &["beta"]],
        // theta = alpha + beta, and prob = alpha / theta.
        rewrite: |args| {
            args[2] = [&args[1][..], &args[2], &[Step::Call(Func::Add)]].concat();
            args[1] = [&args[1][..], &args[2], &[Step::Call(Func::Div)]].concat();
        },
    },
];

/// Arguments of R's that would mean another model here, and what to write instead.
const REFUSED: [(&str, &str, &str); 2] = [
    (
        "dgampois",
        "scale",
        "it takes `mean` and `phi`, with variance mean + mean^2 / phi; for a scale s, write `phi = mean / s`",
    ),
    (
        "dgamma",
        "scale",
        "it takes `shape` and `rate`; for a scale s, write `rate = 1 / s`, or use `dgamma2(mu, scale)`",
    ),
];

fn family(name: &str) -> Option<(&'static Family, Option<&'static Variant>)> {
    let variant = VARIANTS.iter().find(|variant| variant.name == name);
    let name = variant.map_or(name, |variant| variant.family);
    FAMILIES.iter().find(|family| family.names.contains(&name)).map(|&family| (family, variant))
}

pub(super) fn is_known(name: &str) -> bool {
    family(name).is_some()
}

fn unknown(name: &str) -> Fault<'_> {
    let first = FAMILIES.iter().map(|family| family.name());
    let others = FAMILIES.iter().flat_map(|family| &family.names[1..]).copied();
    let known: Vec<_> = first.chain(others).chain(VARIANTS.iter().map(|v| v.name)).collect();
    Fault { error: Error::unknown("distribution", name, &known), at: Some(name) }
}

pub(super) fn density(call: Call<'_>) -> Parsed<'_, Density<'_>> {
    let name = call.name;
    let (family, variant) = family(name).ok_or_else(|| unknown(name))?;
    for given in call.arguments.iter().filter_map(|argument| argument.name) {
        if let Some((.., way)) = REFUSED.iter().find(|no| (no.0, no.1) == (family.name(), given)) {
            return Err(fault!(given, Syntax, "`{name}` has no argument `{given}`: {way}"));
        }
    }
    let slots: Vec<_> = match variant {
        Some(variant) => variant.slots.to_vec(),
        None => family.args.iter().map(|arg| arg.names).collect(),
    };
    let defaults = DEFAULTS.iter().find(|known| known.0 == name).map_or(&[][..], |known| known.1);
    let mut density = Density { family, args: Vec::new(), whole_cutpoints: false };
    for (k, given) in call.matched(&slots)?.into_iter().enumerate() {
        let cutpoints = k == 1 && family.is(&ordered_logit::FAMILY);
        match (given, defaults.iter().rev().nth(slots.len() - 1 - k)) {
            (None, Some(&default)) => density.args.push(vec![Step::Number(default)]),
            (Some(list), _) if cutpoints && list.is_list => density.args.extend(list.values),
            (given, _) => {
                density.args.push(Argument::required(given, name, slots[k][0])?.single()?);
                density.whole_cutpoints = cutpoints;
            }
        }
    }
    if let Some(variant) = variant {
        (variant.rewrite)(&mut density.args);
    }
    Ok(density)
}
