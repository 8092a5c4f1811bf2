//! A node of the graph as a value that ordinary arithmetic works on.

use std::hash::{Hash, Hasher};
use std::ops;

use super::{Graph, Id, Interval, Kind, Op, Sym, View, common_constant, depends};

impl Graph {
    pub(crate) fn sym(&self, id: Id) -> Sym<'_> {
        Sym { graph: self, id }
    }
}

impl<'g> Sym<'g> {
    pub(crate) fn id(self) -> Id {
        self.id
    }

    pub(crate) fn graph(self) -> &'g Graph {
        self.graph
    }

    /// A constant of the same graph.
    #[inline]
    pub(crate) fn constant(self, value: f64) -> Self {
        self.graph.constant(value)
    }

    #[inline]
    pub(crate) fn view(self) -> View<'g> {
        match self.graph.node(self.id).kind {
            Kind::Const(bits) => View::Const(f64::from_bits(bits)),
            Kind::Param(index) => View::Param(index),
            Kind::Column(index) => View::Column(index),
            Kind::Input(index) => View::Input(index),
            Kind::Lookup { first, len, index } => View::Lookup {
                first: first as usize,
                len: len as usize,
                index: self.graph.sym(index),
            },
            Kind::Op(op, ids) => View::Op(op, ids.map(|id| self.graph.sym(id))),
        }
    }

    #[inline]
    pub(crate) fn as_const(self) -> Option<f64> {
        match self.graph.node(self.id).kind {
            Kind::Const(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is(self, value: f64) -> bool {
        common_constant(value).map_or_else(|| self.as_const() == Some(value), |id| self.id == id)
    }

    /// The first argument, if this is an `op`.
    pub(crate) fn inside(self, op: Op) -> Option<Self> {
        match self.view() {
            View::Op(own, [arg, ..]) if own == op => Some(arg),
            _ => None,
        }
    }

    /// The one slot that this is, in every row.
    pub(crate) fn as_slot(self) -> Option<usize> {
        match self.view() {
            View::Param(index) => Some(index),
            _ => None,
        }
    }

    /// The slots that this can be, if it is one or looks one up.
    pub(crate) fn as_slots(self) -> Option<ops::Range<usize>> {
        match self.view() {
            View::Param(index) => Some(index..index + 1),
            View::Lookup { first, len, .. } => Some(first..first + len),
            _ => None,
        }
    }

    /// The position of the one parameter that this is, in every row.
    pub(crate) fn as_param(self) -> Option<usize> {
        self.as_slot().filter(|&slot| self.graph.arrays.borrow().is_param(slot))
    }

    /// The parameters that this can be, if it is a parameter or looks one up.
    pub(crate) fn as_params(self) -> Option<ops::Range<usize>> {
        self.as_slots().filter(|slots| self.graph.arrays.borrow().is_param(slots.end.max(1) - 1))
    }

    /// Whether this reads slots that no parameter moves: data, or constants set at run time.
    pub(crate) fn is_constant_slot(self) -> bool {
        self.as_slots().is_some_and(|slots| self.graph.arrays.borrow().is_constant(&slots))
    }

    /// The nodes that this is a function of.
    pub(crate) fn args(self) -> impl Iterator<Item = Self> + use<'g> {
        let (args, count) = match self.view() {
            View::Op(op, args) => (args, op.arity()),
            View::Lookup { index, .. } => ([index; 3], 1),
            _ => ([self; 3], 0),
        };
        args.into_iter().take(count)
    }

    /// The same operation on other arguments.
    pub(crate) fn rebuilt(self, mut new: impl FnMut(Self) -> Self) -> Self {
        match self.view() {
            View::Op(op, mut args) => {
                args.iter_mut().take(op.arity()).for_each(|arg| *arg = new(*arg));
                Self::apply(op, args)
            }
            View::Lookup { first, len, index } => {
                self.graph.lookup(first, len, new(index), self.range())
            }
            _ => self,
        }
    }

    /// Bounds on the value wherever it is a number, and has not come from dividing by -0.
    pub(crate) fn range(self) -> Interval {
        self.graph.node(self.id).range
    }

    pub(super) fn depends(self) -> u8 {
        self.graph.node(self.id).depends
    }

    pub(crate) fn has_param(self) -> bool {
        self.depends() & depends::PARAM != 0
    }

    /// Whether this reads a column for more than looking up a group.
    pub(crate) fn has_column(self) -> bool {
        self.depends() & depends::COLUMN != 0
    }

    /// Whether the value differs from row to row.
    pub(crate) fn varies(self) -> bool {
        self.depends() & (depends::COLUMN | depends::LOOKUP) != 0
    }
}

impl PartialEq for Sym<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Sym<'_> {}

impl Hash for Sym<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident $rewrite:ident;)*) => {$(
        impl<'g> ops::$Trait for Sym<'g> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.$rewrite(other)
            }
        }

        impl<'g> ops::$Trait<f64> for Sym<'g> {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                self.$rewrite(self.constant(other))
            }
        }

        impl<'g> ops::$Trait<Sym<'g>> for f64 {
            type Output = Sym<'g>;
            fn $method(self, other: Sym<'g>) -> Sym<'g> {
                other.constant(self).$rewrite(other)
            }
        }
    )*};
}

arithmetic! {
    Add add plus;
    Sub sub minus;
    Mul mul times;
    Div div over;
}

impl ops::Neg for Sym<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        -1.0 * self
    }
}
