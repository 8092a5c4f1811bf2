//! Expressions in the book's notation, with just the brackets that R's precedence needs.

use std::borrow::Cow;

use super::{
    ArrayFunc, Basis, Dense, Element, Expr, Func, Handle, Index, Knots, Precedence, Token, pop,
};

/// What the names in an expression are called.
pub(crate) trait Names {
    fn name(&self, handle: Handle) -> &str;
    /// The value whose density is being written, as text.
    fn this(&self) -> String;
}

struct Piece {
    text: String,
    precedence: Precedence,
    depth: usize,
}

impl Piece {
    /// In brackets, unless it binds at least as tightly as `least`.
    fn at_least(self, least: Precedence) -> Self {
        if self.precedence >= least {
            return self;
        }
        Self {
            text: format!("({})", self.text),
            precedence: Precedence::Atom,
            depth: self.depth + 1,
        }
    }
}

impl Expr {
    pub(crate) fn text(&self, names: &impl Names) -> String {
        print(&self.tokens, names).0
    }

    /// How deep a parser must go to read the printed form.
    pub(crate) fn nesting(&self, names: &impl Names) -> usize {
        print(&self.tokens, names).1
    }
}

/// The text of whole `tokens`, and its depth.
pub(super) fn print(tokens: &[Token], names: &impl Names) -> (String, usize) {
    let mut stack: Vec<Piece> = Vec::new();
    for token in tokens {
        let name = || token.handle().map(|handle| symbol(names.name(handle))).unwrap_or_default();
        let (text, precedence) = match token {
            Token::Number(x) if x.is_sign_negative() => (number(*x), Precedence::Sign),
            Token::Number(x) => (number(*x), Precedence::Atom),
            Token::Pi => ("pi".to_owned(), Precedence::Atom),
            Token::Column(column) => (column_symbol(column).into_owned(), Precedence::Atom),
            Token::Is(column, label) => (
                format!("{} == {}", column_symbol(column), enclosed(label, '"')),
                Precedence::Comparison,
            ),
            Token::Name(handle) => {
                (line_symbol(names.name(*handle)).into_owned(), Precedence::Atom)
            }
            Token::Named(name) => (line_symbol(name).into_owned(), Precedence::Atom),
            Token::Index(_, column) => {
                (format!("{}[{}]", name(), symbol(column)), Precedence::Atom)
            }
            Token::Entry(_, label) => (format!("{}[{}]", name(), quoted(label)), Precedence::Atom),
            Token::Product(basis, _) => {
                (format!("{} %*% {}", basis.text(), name()), Precedence::Matrix)
            }
            Token::This => (names.this(), Precedence::Atom),
            Token::TooLarge => ("...".to_owned(), Precedence::Atom),
            Token::Label(label) => (quoted(label), Precedence::Atom),
            Token::Array(func, count) => {
                let piece = array_call(*func, pop(&mut stack, *count));
                stack.push(piece);
                continue;
            }
            Token::Element(element) => {
                let operands = pop(&mut stack, token.arity()).into_iter().map(|piece| piece.text);
                (element_text(element, operands.collect(), names), Precedence::Atom)
            }
            Token::Call(func) => {
                let piece = call(*func, pop(&mut stack, func.arity()));
                stack.push(piece);
                continue;
            }
        };
        let depth = match token {
            // The call of `bs`, and the sign of a knot.
            Token::Product(basis, _) if matches!(**basis, Basis::Spline { .. }) => 2,
            _ => usize::from(precedence == Precedence::Sign),
        };
        stack.push(Piece { text, precedence, depth });
    }
    let whole = stack.remove(0);
    (whole.text, whole.depth)
}

fn call(func: Func, mut args: Vec<Piece>) -> Piece {
    let depth = args.iter().map(|arg| arg.depth).max().unwrap_or(0);
    // Too deep to be accepted: the text would only cost quadratic time.
    if depth > crate::limits::NESTING {
        return Piece { text: "...".to_owned(), precedence: Precedence::Atom, depth };
    }
    if let Func::Density(call) = func {
        let x = args.remove(0).at_least(Precedence::Comparison);
        let texts: Vec<_> = args.into_iter().map(|arg| arg.text).collect();
        let text = call.family.call_text(call.measure, &x.text, &texts);
        return Piece { text, precedence: Precedence::Atom, depth: depth.max(x.depth) + 1 };
    }
    if let (Some(&"by"), Some(groups)) = (func.signature().args.last(), args.last_mut()) {
        groups.text.insert_str(0, "by = ");
    }
    let name = func.name();
    let precedence = func.precedence();
    // What the left and right operands must bind as tightly as.
    let (left, right) = match precedence {
        Precedence::Or => (Precedence::Or, Precedence::And),
        Precedence::And => (Precedence::And, Precedence::Not),
        Precedence::Comparison => (Precedence::Sum, Precedence::Sum),
        Precedence::Sum => (Precedence::Sum, Precedence::Product),
        Precedence::Product => (Precedence::Product, Precedence::Matrix),
        Precedence::Power => (Precedence::Atom, Precedence::Power),
        Precedence::Sign => {
            let inner = args.remove(0).at_least(Precedence::Power);
            return Piece { text: format!("-{}", inner.text), precedence, depth: inner.depth + 1 };
        }
        // Always in brackets, as `!Y` is the outcome of a `custom` density.
        Precedence::Not => {
            return Piece { text: format!("!({})", args[0].text), precedence, depth: depth + 2 };
        }
        Precedence::Matrix | Precedence::Atom => {
            let texts: Vec<_> = args.into_iter().map(|arg| arg.text).collect();
            let text = format!("{name}({})", texts.join(", "));
            return Piece { text, precedence, depth: depth + 1 };
        }
    };
    let right = args.remove(1).at_least(right);
    let left = args.remove(0).at_least(left);
    let depth = left.depth.max(right.depth + usize::from(func == Func::Pow));
    let space = if func == Func::Pow { "" } else { " " };
    Piece { text: left.text + space + name + space + &right.text, precedence, depth }
}

fn array_call(func: ArrayFunc, mut args: Vec<Piece>) -> Piece {
    let depth = args.iter().map(|arg| arg.depth + 1).max().unwrap_or(0);
    let joined = |args: Vec<Piece>, between: &str| {
        args.into_iter().map(|arg| arg.text).collect::<Vec<_>>().join(between)
    };
    let text = match func {
        _ if depth > crate::limits::NESTING => "...".to_owned(),
        ArrayFunc::All | ArrayFunc::Row => func.name().to_owned(),
        ArrayFunc::Range => joined(args, ":"),
        ArrayFunc::Subscript => {
            let array = args.remove(0).at_least(Precedence::Atom);
            format!("{}[{}]", array.text, joined(args, ", "))
        }
        ArrayFunc::Product => {
            let factors = args.into_iter().map(|arg| arg.at_least(Precedence::Atom)).collect();
            return Piece { text: joined(factors, " %*% "), precedence: Precedence::Matrix, depth };
        }
        ArrayFunc::MergeMissing => {
            let vector = &args[1].text;
            let vector =
                vector.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(vector);
            format!("{}({}, {})", func.name(), args[0].text, symbol(vector))
        }
        _ => format!("{}({})", func.name(), joined(args, ", ")),
    };
    Piece { text, precedence: Precedence::Atom, depth }
}

/// No parser reads this. Statistics and lags are known by their text, so it differs for any two
/// entries that may differ, and is the same each time that a model is expanded.
fn element_text(element: &Element, operands: Vec<String>, names: &impl Names) -> String {
    let array = match element {
        Element::Position(_) => "position".to_owned(),
        Element::Param(handle, _) => symbol(names.name(*handle)).into_owned(),
        Element::Choice(..) => format!("c({})", operands.join(", ")),
        Element::Datum(name, _) => symbol(name).into_owned(),
        Element::Dense(dense, _) => dense_text(dense, &mut Vec::new(), names),
        Element::Process(process, _) => symbol(&process.name).into_owned(),
        Element::Basis { basis, column, .. } => {
            return format!("{}[, {}]", basis.text(), column + 1);
        }
        Element::Chance(handle, state) => {
            return format!("{}_prob[, {}]", names.name(*handle), state + 1);
        }
    };
    let subscripts: Vec<String> = element.indexes().into_iter().map(index_text).collect();
    format!("{array}[{}]", subscripts.join(", "))
}

/// An array that was `met` before is given by its number, so that the text stays short.
fn dense_text<'d>(dense: &'d Dense, met: &mut Vec<&'d Dense>, names: &impl Names) -> String {
    if let Some(at) = met.iter().position(|&other| std::ptr::eq(other, dense)) {
        return format!("#{at}");
    }
    met.push(dense);
    match dense {
        Dense::Map(entry, grid) => format!("{grid:?}({})", entry.text(names)),
        Dense::Rows { value, groups } => {
            format!("({} for each {})", value.text(names), groups.as_deref().unwrap_or("row"))
        }
        Dense::Apply(algebra, operands) => {
            let operands: Vec<_> = operands.iter().map(|own| dense_text(own, met, names)).collect();
            format!("{algebra:?}({})", operands.join(", "))
        }
    }
}

fn index_text(index: &Index) -> String {
    match index {
        Index::At(position) => (position + 1).to_string(),
        Index::Row => ArrayFunc::Row.name().to_owned(),
        Index::Number { column, .. } => symbol(column).into_owned(),
        Index::Level { column, groups } => format!("{} in {}", symbol(column), symbol(groups)),
        Index::Grid(..) | Index::Listed { .. } => format!("{index:?}"),
    }
}

impl Basis {
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Columns(name) => symbol(name).into_owned(),
            Self::Spline { column, knots, degree } => {
                let knots = match knots {
                    Knots::Count(count) => count.to_string(),
                    Knots::At(at) => format!(
                        "c({})",
                        at.iter().map(|&x| number(x)).collect::<Vec<_>>().join(", ")
                    ),
                };
                format!("bs({}, knots = {knots}, degree = {degree})", symbol(column))
            }
        }
    }
}

/// The shortest text that reads back as `x`.
pub(crate) fn number(x: f64) -> String {
    match x.abs() {
        f64::INFINITY => format!("{}Inf", if x < 0.0 { "-" } else { "" }),
        0.0 | 1e-4..1e15 => format!("{x}"),
        _ => format!("{x:e}"),
    }
}

/// A name, in backticks unless R would read it bare.
pub(crate) fn symbol(name: &str) -> Cow<'_, str> {
    if is_plain(name) { name.into() } else { enclosed(name, '`').into() }
}

/// The name of a column. In backticks, `pi` is never the number.
pub(crate) fn column_symbol(name: &str) -> Cow<'_, str> {
    if name == "pi" { enclosed(name, '`').into() } else { symbol(name) }
}

/// The name of a parameter or a definition, which may also be bare as `b[1]`.
pub(crate) fn line_symbol(name: &str) -> Cow<'_, str> {
    match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((stem, label)) if is_plain(stem) && quoted(label) == label => name.into(),
        _ => symbol(name),
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(starts_name) && name.chars().all(continues_name) && name != "Inf"
}

/// Unicode counts the typeset `^` as a letter.
pub(crate) fn starts_name(c: char) -> bool {
    c.is_alphabetic() && c != '\u{2c6}'
}

pub(crate) fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_numeric() || matches!(c, '_' | '.')
}

/// A label, in quotes unless it is a whole number as it would be printed.
pub(crate) fn quoted(label: &str) -> String {
    match label.parse::<u64>() {
        Ok(n) if n.to_string() == label => label.to_owned(),
        _ => enclosed(label, '"'),
    }
}

fn enclosed(text: &str, mark: char) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace(mark, &format!("\\{mark}"))
        .replace('\n', "\\n")
        .replace('\r', "\\r");
    format!("{mark}{escaped}{mark}")
}
