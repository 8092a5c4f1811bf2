//! What the text of one cell stands for.

use crate::data::numbers::EXACT_INTEGERS;

/// A file's decimal mark, for when its numbers do not show it. The other mark, or a space, may then
/// separate thousands.
///
/// ```
/// use rethinking::data::{Data, Decimal};
///
/// let file = "town;people\nAlby;1,234\n".as_bytes();
/// assert!(Data::from_csv(file)?.numbers("people").is_err());
/// assert_eq!(Data::from_csv_with(file, Decimal::Point)?.numbers("people")?[0], 1234.0);
/// assert_eq!(Data::from_csv_with(file, Decimal::Comma)?.numbers("people")?[0], 1.234);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl Decimal {
    pub(super) const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    pub(super) fn mark(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

pub(super) enum Cell<'a> {
    Missing,
    Truth(bool),
    Number(Number<'a>),
    Word,
}

/// A number written with no thousands separator.
pub(super) struct Number<'a> {
    pub value: f64,
    pub decimal: Option<Decimal>,
    /// Whether the mark could as well separate thousands, as in `1,234`.
    pub doubtful: bool,
    /// The digits, if `value` does not give them back, as for `007`; otherwise empty.
    pub exact_label: &'a str,
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Self {
        if let Some(number) = number(text) {
            return Self::Number(number);
        }
        let infinite =
            |value| Self::Number(Number { value, decimal: None, doubtful: false, exact_label: "" });
        match text {
            _ if is_missing(text) => Self::Missing,
            "TRUE" | "True" | "true" => Self::Truth(true),
            "FALSE" | "False" | "false" => Self::Truth(false),
            "Inf" | "inf" | "Infinity" => infinite(f64::INFINITY),
            "-Inf" | "-inf" | "-Infinity" => infinite(f64::NEG_INFINITY),
            _ => Self::Word,
        }
    }
}

pub(super) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan")
}

const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Whether `text` starts with a minus, and the length of its sign.
#[inline]
fn sign(text: &str) -> (bool, usize) {
    const TYPOGRAPHIC_MINUS: &[u8] = "\u{2212}".as_bytes();
    match text.as_bytes() {
        // Signs come in no order, so a branch on them would be mispredicted. In ASCII, `-` is
        // two past `+`.
        &[first, ..] if first.is_ascii() => {
            (first == b'-', usize::from(first.wrapping_sub(b'+') & !2 == 0))
        }
        bytes if bytes.starts_with(TYPOGRAPHIC_MINUS) => (true, TYPOGRAPHIC_MINUS.len()),
        _ => (false, 0),
    }
}

#[inline]
fn number(text: &str) -> Option<Number<'_>> {
    let (negative, signed) = sign(text);
    let bytes = &text.as_bytes()[signed..];
    let mut mantissa = 0_u64;
    let mut digits_from = |start: usize| {
        let mut end = start;
        while let Some(digit @ 0..=9) = bytes.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit));
            end += 1;
        }
        end - start
    };
    let whole = digits_from(0);
    let decimal = match bytes.get(whole) {
        Some(b'.') => Some(Decimal::Point),
        Some(b',') if whole + 1 < bytes.len() => Some(Decimal::Comma),
        _ => None,
    };
    let (size, fraction) = if bytes.len() < POWERS_OF_TEN.len() {
        let fraction = if decimal.is_some() { digits_from(whole + 1) } else { 0 };
        if whole + fraction == 0 {
            return None;
        }
        if whole + usize::from(decimal.is_some()) + fraction == bytes.len() {
            // Both are exact, so their quotient is correctly rounded (Clinger, 1990).
            (mantissa as i64 as f64 / POWERS_OF_TEN[fraction], fraction)
        } else {
            (parse(&text[signed..], decimal)?, 0)
        }
    } else if whole > 0 || decimal.is_some() {
        (parse(&text[signed..], decimal)?, 0)
    } else {
        return None;
    };
    let padded = whole > 1 && bytes[0] == b'0';
    let is_integer = || {
        whole == bytes.len()
            || (decimal.is_some() && bytes[whole + 1..].iter().all(|&byte| byte == b'0'))
    };
    let keeps_digits = (padded || size >= EXACT_INTEGERS as f64) && is_integer();
    let digits_end = signed + whole;
    Some(Number {
        value: f64::from_bits(size.to_bits() | u64::from(negative) << 63),
        decimal,
        doubtful: (fraction == 3) & (1..=3).contains(&whole) & (bytes[0] != b'0'),
        exact_label: if keeps_digits { text[..digits_end].trim_start_matches('+') } else { "" },
    })
}

/// A long number, or one with an exponent.
fn parse(unsigned: &str, decimal: Option<Decimal>) -> Option<f64> {
    if decimal == Some(Decimal::Comma) {
        unsigned.replacen(',', ".", 1).parse().ok()
    } else {
        unsigned.parse().ok()
    }
}

/// The number in `text` without its thousands separators, if it has them and in the right places.
pub(super) fn ungrouped(text: &str, decimal: Decimal) -> Option<String> {
    let separator =
        |c: char| c == decimal.other().mark() || matches!(c, ' ' | '\u{a0}' | '\u{202f}');
    let unsigned = &text[sign(text).1..];
    if !matches!(unsigned.as_bytes(), [b'1'..=b'9', ..]) {
        return None;
    }
    let (whole, fraction) = unsigned.split_once(decimal.mark()).unwrap_or((unsigned, ""));
    let (first, rest) = whole.split_once(separator)?;
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let leads = (1..=3).contains(&first.len()) && digits(first);
    (leads
        && digits(fraction)
        && rest.split(separator).all(|group| group.len() == 3 && digits(group)))
    .then(|| text.replace(separator, ""))
}

/// Whether `text` is a number under either decimal mark.
pub(super) fn is_number(text: &str) -> bool {
    matches!(Cell::of(text), Cell::Number(_))
        || Decimal::BOTH.iter().any(|&decimal| ungrouped(text, decimal).is_some())
}

/// Whether `text` could be a name: it is no kind of value.
pub(super) fn is_word(text: &str) -> bool {
    matches!(Cell::of(text), Cell::Word) && !is_number(text)
}
