//! Settles the subscripts whose meaning depends on the data or on other lines.
//!
//! `a[g]` with a column `g`, and `a[2]`, of a parameter stay as they were read. Any other becomes a
//! subscript of a whole array.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::{Name, Reference, Subscript};
use super::fault::{Parsed, fault};
use super::statement::Statement;
use super::step::{Step, Steps};
use crate::data::Data;
use crate::expr::{ArrayFunc, Expr};
use crate::model::{Dim, Kind, ROW, Type};

struct Known<'s> {
    data: &'s Data,
    declared: FxHashSet<String>,
    /// The definitions and constants.
    defined: FxHashSet<String>,
    /// The definitions that are written as arrays, and so may stand left of `~`.
    arrays: FxHashSet<String>,
    /// The length of each vector whose entries have lines of their own.
    listed: FxHashMap<String, usize>,
}

pub(super) fn settle<'a>(
    statements: &mut [Statement<'a>],
    data: &Data,
    constants: &[(&str, f64)],
) -> Parsed<'a, ()> {
    let mut known = Known {
        data,
        declared: FxHashSet::default(),
        defined: constants.iter().map(|(name, _)| name.to_string()).collect(),
        arrays: FxHashSet::default(),
        listed: FxHashMap::default(),
    };
    for statement in statements.iter() {
        if let Statement::Define(target, steps) = statement {
            known.defined.insert(target.name.text.to_string());
            if target.declared.is_some() || steps.iter().any(|step| matches!(step, Step::Array(..)))
            {
                known.arrays.insert(target.name.text.to_string());
            }
        }
    }
    let mut typed_entries = Vec::new();
    for statement in statements.iter_mut() {
        let (targets, is_joint, is_defined) = match statement {
            Statement::Follows(targets, density) => {
                (&mut targets[..], density.joint().is_some(), false)
            }
            Statement::Define(target, _) => (std::slice::from_mut(target), false, true),
            Statement::Levels(..) => continue,
        };
        for target in targets {
            known.settle_target(target, is_joint, is_defined)?;
            if let Some(len) = entry_type(target)? {
                typed_entries.push((target.name.clone(), len));
            }
            known.declared.insert(target.key().into_owned());
        }
    }
    for (name, len) in typed_entries {
        known.list(&name, len)?;
    }
    for statement in statements {
        let has_joint =
            matches!(statement, Statement::Follows(_, density) if density.joint().is_some());
        for steps in statement.expressions_mut() {
            let mut settled = Vec::with_capacity(steps.len());
            for step in steps.drain(..) {
                known.settle_step(step, has_joint, &mut settled);
                crate::model::size::check_terms(settled.len())?;
            }
            *steps = settled;
        }
    }
    Ok(())
}

/// Takes the type off one entry of a vector, and gives the vector's length.
fn entry_type<'a>(target: &mut Reference<'a>) -> Parsed<'a, Option<usize>> {
    let (Subscript::Label(label), Some(declared)) = (&target.subscript, &mut target.declared)
    else {
        return Ok(None);
    };
    let Some(ty) = declared.ty.take() else { return Ok(None) };
    let Name { text, at } = &target.name;
    match (ty.kind, &ty.dims[..], label.parse::<usize>()) {
        (Kind::Vector, &[Dim::Count(len)], Ok(position)) if (1..=len).contains(&position) => {
            Ok(Some(len))
        }
        (Kind::Vector, [Dim::Count(len)], _) => {
            Err(fault!(*at, Shape, "`{text}` has {len} entries, so there is no `{text}[{label}]`")
                .naming(text))
        }
        _ => Err(fault!(
            *at,
            Shape,
            "only a `vector` whose size is a number takes a line for each entry"
        )
        .naming(text)),
    }
}

impl Known<'_> {
    fn is_row(&self, name: &Name<'_>) -> bool {
        name.text == ROW
            && self.data.find(ROW).is_none()
            && !self.defined.contains(ROW)
            && !self.declared.contains(ROW)
    }

    /// Whether `name` is a vector or matrix in the data, and no line's.
    fn is_array(&self, name: &str) -> bool {
        // A line's name hides a matrix among the columns.
        let is_in_data = if self.declared.contains(name) {
            self.data.has_beside(name) && self.data.find(&format!("{name}.1")).is_none()
        } else {
            self.data.find(name).is_none() && self.data.has(name)
        };
        is_in_data
            && self.data.find(name).is_none()
            && self.data.scalar(name).is_none()
            && !self.defined.contains(name)
    }

    fn is_number(&self, name: &str) -> bool {
        self.data.find(name).is_none()
            && (self.defined.contains(name) || self.data.scalar(name).is_some())
    }

    fn settle_target<'a>(
        &self,
        target: &mut Reference<'a>,
        is_joint: bool,
        is_defined: bool,
    ) -> Parsed<'a, ()> {
        let Name { text: name, at } = target.name.clone();
        let is_data = self.data.find(&name).is_some() || self.is_array(&name);
        let kind = target.declared.as_ref().and_then(|declared| Some(declared.ty.as_ref()?.kind));
        let each = match &target.subscript {
            Subscript::Column(index) if self.is_row(index) => {
                let is_implied = is_defined
                    || is_data
                    || kind.is_some_and(|kind| kind != Kind::Real && !is_joint);
                Some(Vec::from_iter((!is_implied).then(|| ROW.into())))
            }
            Subscript::Column(index) if kind.is_some() || self.is_number(&index.text) => {
                Some(vec![Dim::Name(index.text.to_string())])
            }
            Subscript::Label(label) if is_joint || kind == Some(Kind::Real) => {
                label.parse().ok().map(|count| vec![Dim::Count(count)])
            }
            _ => None,
        };
        if let Some(each) = each {
            target.subscript = Subscript::None;
            if !each.is_empty() {
                target.declare().ty.get_or_insert(Type::new(Kind::Real, [])).each = each;
            }
        }
        if !is_defined && self.arrays.contains(&*name) {
            target.declare().variate = Some(Expr::from(0));
        }
        let Some(declared) = &mut target.declared else { return Ok(()) };
        if !is_defined && declared.prefix.is_some() {
            return Err(fault!(
                at,
                Syntax,
                "a prefix goes with `<-`; parameters are always reported"
            ));
        }
        for size in declared.ty.iter().flat_map(Type::names) {
            let is_known = size == ROW || self.defined.contains(size) || self.data.has(size);
            if !is_known {
                let fault = fault!(
                    at,
                    UnknownName,
                    "the size `{size}` of `{name}` is neither a number in the data nor a column"
                );
                return Err(fault.naming(size));
            }
        }
        if !is_defined
            && (is_data || declared.variate.is_some())
            && !matches!(kind, None | Some(Kind::Real | Kind::Vector | Kind::Matrix))
            && !is_joint
        {
            return Err(super::clash::clash(&name, at));
        }
        Ok(())
    }

    /// Notes the vector `name`, each of whose `len` entries must have a line.
    fn list<'a>(&mut self, Name { text, at }: &Name<'a>, len: usize) -> Parsed<'a, ()> {
        if self.listed.insert(text.to_string(), len).is_some_and(|other| other != len) {
            return Err(fault!(*at, Shape, "`{text}` is declared with two lengths").naming(text));
        }
        match self.entries(text) {
            found if found >= len => Ok(()),
            found => {
                let lacking = found + 1;
                Err(fault!(
                    *at,
                    Model,
                    "`{text}` has {len} entries, but `{text}[{lacking}]` has no line"
                )
                .naming(text))
            }
        }
    }

    /// How many of the entries of `name`, from the first on, have lines of their own.
    fn entries(&self, name: &str) -> usize {
        (1..).take_while(|k| self.declared.contains(&format!("{name}[{k}]"))).count()
    }

    /// Adds the steps for `name` whole, if it is no line of its own but can be read so.
    fn whole<'a>(&self, name: &Name<'a>, may_list: bool, steps: &mut Steps<'a>) -> bool {
        if self.is_array(&name.text) {
            steps.push(Step::Reference(Reference::plain(name.clone())));
            return true;
        }
        if self.declared.contains(&*name.text)
            || !(may_list || self.listed.contains_key(&*name.text))
        {
            return false;
        }
        let len = self.entries(&name.text);
        for k in 1..=len {
            let subscript = Subscript::Label(k.to_string().into());
            steps.push(Step::Reference(Reference { subscript, ..Reference::plain(name.clone()) }));
        }
        steps.extend((len > 0).then_some(Step::Array(ArrayFunc::List, len)));
        len > 0
    }

    fn settle_step<'a>(&self, step: Step<'a>, has_joint: bool, steps: &mut Steps<'a>) {
        let plain = |name: &Name<'a>| Step::Reference(Reference::plain(name.clone()));
        match &step {
            Step::Reference(used)
                if self.declared.contains(&*used.key())
                    && matches!(used.subscript, Subscript::Label(_)) =>
            {
                steps.push(step);
            }
            Step::Reference(Reference { name, subscript: Subscript::None, .. }) => {
                if self.is_row(name) {
                    steps.push(Step::Array(ArrayFunc::Row, 0));
                } else if !self.whole(name, has_joint, steps) {
                    steps.push(step);
                }
            }
            Step::Reference(Reference { name, subscript, .. }) => {
                let is_column =
                    self.data.find(&name.text).is_some() && !self.declared.contains(&*name.text);
                let (index, is_plain) = match subscript {
                    Subscript::Column(index) if self.is_row(index) => {
                        (Step::Array(ArrayFunc::Row, 0), false)
                    }
                    Subscript::Column(index) => {
                        (plain(index), !self.is_number(&index.text) && !self.is_array(&index.text))
                    }
                    Subscript::Label(label) => (Step::Label(label.clone()), !is_column),
                    Subscript::None => unreachable!("it is matched above"),
                };
                if !self.whole(name, false, steps) {
                    if is_plain {
                        return steps.push(step);
                    }
                    steps.push(plain(name));
                }
                steps.extend([index, Step::Array(ArrayFunc::Subscript, 2)]);
            }
            Step::Product(product) => {
                let (matrix, weights) = &**product;
                let in_table = self.data.find(&format!("{}.1", matrix.name.text)).is_some();
                let is_line = self.declared.contains(&*matrix.name.text);
                let is_basis = in_table || !is_line && !self.is_array(&matrix.name.text);
                let is_whole =
                    self.is_array(&weights.text) || self.listed.contains_key(&*weights.text);
                if matrix.spline.is_some() || is_basis && !is_whole {
                    return steps.push(step);
                }
                for name in [&matrix.name, weights] {
                    if !self.whole(name, false, steps) {
                        steps.push(plain(name));
                    }
                }
                steps.push(Step::Array(ArrayFunc::Product, 2));
            }
            _ => steps.push(step),
        }
    }
}
