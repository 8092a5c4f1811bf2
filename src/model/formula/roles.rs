//! Whether each declared name is an outcome or a parameter, and what shape a parameter has.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clash::clash;
use super::cursor::{Name, Reference, Subscript};
use super::fault::{Parsed, fault};
use super::statement::Statement;
use super::step::Step;
use crate::data::Data;
use crate::model::Shape;

/// How the other lines use a name.
#[derive(Default)]
struct Usage<'s, 'a> {
    /// After `%*%`, as cutpoints, or with a literal subscript.
    numbered: bool,
    /// The first two distinct columns that index it.
    indexes: [Option<&'s Name<'a>>; 2],
}

pub(super) struct Roles<'s, 'a> {
    statements: &'s [Statement<'a>],
    data: &'s Data,
    usage: FxHashMap<&'s str, Usage<'s, 'a>>,
    /// Made only when a name left of `~` finds a column, and is used.
    spellings: OnceCell<Spellings<'s>>,
}

struct Spellings<'s> {
    columns: FxHashSet<&'s str>,
    /// In lower case, the columns that the formula names exactly.
    taken: FxHashSet<String>,
}

impl<'s, 'a> Roles<'s, 'a> {
    /// `declared` says whether a line has this name.
    pub(super) fn new(
        statements: &'s [Statement<'a>],
        data: &'s Data,
        declared: impl Fn(&str) -> bool,
    ) -> Self {
        let mut usage: FxHashMap<&str, Usage> = FxHashMap::default();
        for statement in statements {
            let own = match statement.targets() {
                [only] => Some(only.key()),
                _ => None,
            };
            for steps in statement.expressions() {
                for step in steps {
                    let (name, numbered, index) = match step {
                        Step::Reference(used @ Reference { name, subscript, .. }) => {
                            match subscript {
                                Subscript::None => (name, used.is_list, None),
                                Subscript::Column(column) => (name, false, Some(column)),
                                Subscript::Label(_) if declared(&used.key()) => continue,
                                Subscript::Label(_) => (name, true, None),
                            }
                        }
                        Step::Is(column, _) => (column, false, None),
                        Step::Product(product) => (&product.1, true, None),
                        _ => continue,
                    };
                    if own.as_ref() == Some(&name.text) && !numbered {
                        continue;
                    }
                    let Usage { numbered: is_numbered, indexes } =
                        usage.entry(&name.text).or_default();
                    *is_numbered |= numbered;
                    *indexes = match (*indexes, index) {
                        ([None, _], _) => [index, None],
                        ([Some(first), None], Some(other)) if first.text != other.text => {
                            [Some(first), index]
                        }
                        (known, _) => known,
                    };
                }
            }
        }
        Self { statements, data, usage, spellings: OnceCell::new() }
    }

    pub(super) fn is_used(&self, name: &str) -> bool {
        self.usage.contains_key(name)
    }

    /// The shape of each name left of one `~`, or `None` for an outcome.
    pub(super) fn shapes(&self, targets: &[Reference<'a>]) -> Parsed<'a, Vec<Option<Shape>>> {
        let mut shapes =
            targets.iter().map(|target| self.shape(target)).collect::<Parsed<Vec<_>>>()?;
        // What shares a parameter's prior is meant as a parameter too.
        if shapes.iter().any(Option::is_some) {
            for (target, shape) in targets.iter().zip(&mut shapes).filter(|pair| pair.1.is_none()) {
                *shape = Some(self.parameter(target, Shape::Scalar)?);
            }
        }
        Ok(shapes)
    }

    fn shape(&self, target: &Reference<'a>) -> Parsed<'a, Option<Shape>> {
        let name = &target.name.text[..];
        let declared = target.declared.as_deref();
        let is_beside = self.data.has_beside(name)
            && self.data.find(name).is_none()
            && self.data.scalar(name).is_none()
            && self.data.find(&format!("{name}.1")).is_none();
        let shape = match (&target.subscript, self.usage.get(name)) {
            (Subscript::None, _)
                if is_beside || declared.is_some_and(|own| own.variate.is_some()) =>
            {
                return Ok(None);
            }
            (Subscript::None, _) if declared.is_some_and(|own| own.ty.is_some()) => {
                if self.is_exact(name) || self.data.find(&format!("{name}.1")).is_some() {
                    return Ok(None);
                }
                Shape::Scalar
            }
            (Subscript::Column(column), _) => Shape::Group(column.text.to_string()),
            (Subscript::Label(_), _) => Shape::Scalar,
            (Subscript::None, None) => return Ok(None),
            (_, Some(Usage { indexes: [Some(first), Some(second)], .. }))
                if !self.is_exact(name) =>
            {
                let first = first.at;
                let second = second.at;
                return Err(fault!(
                    target.name.at,
                    Model,
                    "`{name}` is indexed by both `{first}` and `{second}`; say which gives its groups, as in `{name}[{first}] ~ ...`"
                )
                .naming(name));
            }
            (_, Some(Usage { indexes: [Some(column), _], .. })) => {
                Shape::Group(column.text.to_string())
            }
            (_, Some(Usage { numbered: true, .. })) => Shape::Vector,
            _ if self.is_column(name) => return Ok(None),
            _ => Shape::Scalar,
        };
        self.parameter(target, shape).map(Some)
    }

    fn parameter(&self, target: &Reference<'a>, shape: Shape) -> Parsed<'a, Shape> {
        let name = target.key();
        if self.is_exact(&name) { Err(clash(&name, target.name.at)) } else { Ok(shape) }
    }

    fn is_exact(&self, name: &str) -> bool {
        self.data.find(name).is_some() && self.spellings().columns.contains(name)
    }

    /// Letter case is overlooked unless the formula tells the two apart, as in `Age * age`.
    fn is_column(&self, name: &str) -> bool {
        self.data.find(name).is_some()
            && (self.is_exact(name) || !self.spellings().taken.contains(&name.to_lowercase()))
    }

    fn spellings(&self) -> &Spellings<'s> {
        self.spellings.get_or_init(|| {
            let columns: FxHashSet<&str> = self.data.names().iter().map(String::as_str).collect();
            let taken = self.statements.iter().flat_map(names).map(|name| &name.text[..]);
            let taken =
                taken.filter(|name| columns.contains(name)).map(str::to_lowercase).collect();
            Spellings { columns, taken }
        })
    }
}

/// The names in `statement` that may be columns.
fn names<'s, 'a>(statement: &'s Statement<'a>) -> impl Iterator<Item = &'s Name<'a>> {
    let of = |reference: &'s Reference<'a>| match &reference.subscript {
        Subscript::Column(column) => column,
        _ => &reference.name,
    };
    let right = statement.expressions().iter().flatten().filter_map(move |step| match step {
        Step::Reference(reference) => Some(of(reference)),
        Step::Is(column, _) => Some(column),
        Step::Product(product) => Some(&product.0.name),
        _ => None,
    });
    statement.targets().iter().map(of).chain(right)
}
