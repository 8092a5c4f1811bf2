//! From a call right of `~` to a family with all its arguments.

use super::arguments::{Argument, Call, Slots};
use super::fault::{Fault, Parsed, fault};
use super::step::{Step, Steps};
use crate::dist::{Basic, Dist, FAMILIES, Joint, categorical};
use crate::error::Error;
use crate::expr::Func;

/// A distribution whose names have no meaning yet.
pub(super) type Density<'a> = Dist<Steps<'a>>;

/// The values of the last arguments where they are left out, as in R.
const DEFAULTS: [(&str, &[f64]); 12] = [
    ("dweibull", &[1.0]),
    ("dlogis", &[0.0, 1.0]),
    ("dlaplace", &[0.0, 1.0]),
    ("custom_discrete", &[0.0, f64::INFINITY]),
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

/// Names whose arguments mean something else inside these functions of R's.
const DIALECTS: [(&[&str], Variant); 3] = [
    (
        &["ulam"],
        Variant {
            name: "gamma",
            family: "dgamma2",
            slots: &[&["mu"], &["scale"]],
            rewrite: |_| {},
        },
    ),
    (
        &["ulam"],
        Variant {
            name: "beta_binomial",
            family: "dbetabinom",
            slots: &[&["size", "N"], &["prob", "p"], &["theta"]],
            rewrite: |_| {},
        },
    ),
    (
        &["quap", "map"],
        Variant {
            name: "dgampois",
            family: "dgampois",
            slots: &[&["mu"], &["scale"]],
            // The variance is mu (1 + scale), so phi = mu / scale.
            rewrite: |args| args[1] = [&args[0][..], &args[1], &[Step::Call(Func::Div)]].concat(),
        },
    ),
];

/// Arguments of R's that would mean another model here, and what to write instead.
const REFUSED: [(&str, &str, &str); 2] = [
    (
        "dgampois",
        "scale",
        "it takes `mean` and `phi`, with variance mean + mean^2 / phi; for a scale s, \
         write `phi = mean / s`",
    ),
    (
        "dgamma",
        "scale",
        "it takes `shape` and `rate`; for a scale s, write `rate = 1 / s`, or use \
         `dgamma2(mu, scale)`",
    ),
];

/// The distributions that have a syntax of their own.
const WRAPPERS: [&str; 5] = ["markov", "mixture", "zero_inflated", "hurdle", "dzigampois"];

fn family(name: &str) -> Option<(&'static Basic, Option<&'static Variant>)> {
    let variant = VARIANTS.iter().find(|variant| variant.name == name);
    let name = variant.map_or(name, |variant| variant.family);
    FAMILIES.iter().find(|family| family.names.contains(&name)).map(|&family| (family, variant))
}

pub(super) fn is_known(name: &str) -> bool {
    family(name).is_some() || WRAPPERS.contains(&name) || Joint::named(name).is_some()
}

fn unknown(name: &str) -> Fault<'_> {
    let first = FAMILIES.iter().map(|family| family.names[0]);
    let others = FAMILIES.iter().flat_map(|family| &family.names[1..]).copied();
    let known: Vec<_> = first
        .chain(others)
        .chain(VARIANTS.iter().map(|v| v.name))
        .chain(WRAPPERS)
        .chain(Joint::ALL.map(Joint::name))
        .collect();
    Fault { error: Error::unknown("distribution", name, &known), at: Some(name) }
}

/// What `call` means inside R's `fitter`, if that is not what it means elsewhere. An argument by a
/// name that R's version lacks shows that ours is meant.
fn dialect<'a>(call: &Call<'a>, fitter: Option<&str>) -> Parsed<'a, Option<&'static Variant>> {
    let name = call.name;
    let found = DIALECTS.iter().find(|(_, variant)| variant.name == name);
    let (Some(fitter), Some((fitters, variant))) = (fitter, found) else { return Ok(None) };
    let mut given = call.arguments.iter().filter_map(|argument| argument.name);
    if !given.all(|given| variant.slots.iter().any(|slot| slot.contains(&given))) {
        return Ok(None);
    }
    if fitter == "map2stan" {
        return Err(fault!(
            name,
            Syntax,
            "R's fitters disagree on the arguments of `{name}`; write `dgamma(shape, rate)`, \
             `dgamma2(mu, scale)`, `dbetabinom(size, prob, theta)` or `dgampois(mu, phi = ...)`"
        ));
    }
    Ok(Some(variant).filter(|_| fitters.contains(&fitter)))
}

/// The family that `call` names, and the call as one of it.
pub(super) fn basic<'a>(
    call: Call<'a>,
    fitter: Option<&str>,
) -> Parsed<'a, (&'static Basic, Density<'a>)> {
    let name = call.name;
    let dialect = dialect(&call, fitter)?;
    let (mut family, variant) =
        family(dialect.map_or(name, |dialect| dialect.family)).ok_or_else(|| unknown(name))?;
    let variant = dialect.or(variant);
    for given in call.arguments.iter().filter_map(|argument| argument.name) {
        let refused = REFUSED.iter().find(|no| (no.0, no.1) == (family.names[0], given));
        if let (Some((.., way)), None) = (refused, dialect) {
            return Err(fault!(given, Syntax, "`{name}` has no argument `{given}`: {way}"));
        }
    }
    let slots: Vec<_> = match variant {
        Some(variant) => variant.slots.to_vec(),
        None => family.args.iter().map(|arg| arg.names).collect(),
    };
    let defaults = DEFAULTS.iter().find(|known| known.0 == name).map_or(&[][..], |known| known.1);
    let mut args = Vec::new();
    for (k, given) in call.matched(&slots)?.into_iter().enumerate() {
        let takes_list = family.list_position() == Some(k);
        match (given, defaults.iter().rev().nth(slots.len() - 1 - k)) {
            (None, Some(&default)) => args.push(vec![Step::Number(default)]),
            (Some(scores), _) if scores.is_softmax && family.names[0] == "dcategorical" => {
                family = &categorical::LOGIT;
                args.extend(scores.values);
            }
            (Some(list), _) if takes_list && list.is_list => args.extend(list.entries()?),
            (given, _) => {
                let mut steps = Argument::required(given, name, slots[k][0])?.single()?;
                if let [Step::Reference(only)] = &mut steps[..] {
                    only.is_list = takes_list;
                }
                args.push(steps);
            }
        }
    }
    if let Some(variant) = variant {
        (variant.rewrite)(&mut args);
    }
    Ok((family, Dist::new(family, args)))
}
