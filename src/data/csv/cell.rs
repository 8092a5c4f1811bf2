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

pub(super) fn truth(text: &str) -> Option<bool> {
    match text {
        "TRUE" | "True" | "true" => Some(true),
        "FALSE" | "False" | "false" => Some(false),
        _ => None,
    }
}

/// A number written with no thousands separator.
pub(super) struct Number<'a> {
    pub value: f64,
    pub decimal: Option<Decimal>,
    /// The digits before the mark and after it. Both are empty if there is an exponent.
    whole: &'a str,
    pub fraction: &'a str,
}

impl<'a> Number<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Option<Self> {
        let (sign, unsigned) = split_sign(text);
        let (whole, rest) = split_digits(unsigned);
        let decimal = match rest.as_bytes() {
            [b'.', ..] => Some(Decimal::Point),
            [b',', _, ..] => Some(Decimal::Comma),
            [] | [b'e' | b'E', ..] if !whole.is_empty() => None,
            _ if matches!(unsigned, "Inf" | "inf" | "Infinity") => None,
            _ => return None,
        };
        let size: f64 = match decimal {
            Some(Decimal::Comma) => unsigned.replacen(',', ".", 1).parse().ok()?,
            _ => unsigned.parse().ok()?,
        };
        let (fraction, exponent) = split_digits(&rest[usize::from(decimal.is_some())..]);
        let (whole, fraction) = if exponent.is_empty() { (whole, fraction) } else { ("", "") };
        Some(Self { value: sign * size, decimal, whole, fraction })
    }

    /// Whether the mark could as well separate thousands, as in `1,234`.
    pub fn is_doubtful(&self) -> bool {
        self.fraction.len() == 3
            && (1..=3).contains(&self.whole.len())
            && !self.whole.starts_with('0')
    }

    /// Whether the value does not give the whole part back, as for `007` and very long ids.
    #[inline]
    pub fn loses_digits(&self) -> bool {
        let has_leading_zero = self.whole.len() > 1 && self.whole.starts_with('0');
        let is_too_long = !self.whole.is_empty() && self.value.abs() >= EXACT_INTEGERS as f64;
        has_leading_zero || is_too_long
    }

    /// Whether it is no integer and ends in a zero, as `1.10` does.
    #[inline]
    pub fn has_trailing_zero(&self) -> bool {
        self.fraction.ends_with('0') && self.value.fract() != 0.0
    }

    /// The number as written, with a point for its mark, and an integer with no mark.
    pub fn spelling(&self) -> String {
        let sign = if self.value < 0.0 { "-" } else { "" };
        if self.fraction.bytes().all(|digit| digit == b'0') {
            format!("{sign}{}", self.whole)
        } else {
            format!("{sign}{:0>1}.{}", self.whole, self.fraction)
        }
    }
}

/// The sign of `text` as 1 or -1, and the rest.
#[inline]
fn split_sign(text: &str) -> (f64, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    }
}

#[inline]
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The number in `text` without its thousands separators, if it has them and in the right places.
pub(super) fn ungrouped(text: &str, decimal: Decimal) -> Option<String> {
    let is_separator =
        |c: char| c == decimal.other().mark() || matches!(c, ' ' | '\u{a0}' | '\u{202f}');
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());

    let (_, unsigned) = split_sign(text);
    let (whole, fraction) = unsigned.split_once(decimal.mark()).unwrap_or((unsigned, ""));
    let (first, rest) = whole.split_once(is_separator)?;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(first)
        && rest.split(is_separator).all(|group| group.len() == 3 && is_digits(group))
        && is_digits(fraction);
    is_grouped.then(|| text.replace(is_separator, ""))
}

/// Whether `text` is a number under either decimal mark.
pub(super) fn is_number(text: &str) -> bool {
    Number::of(text).is_some()
        || Decimal::BOTH.iter().any(|&decimal| ungrouped(text, decimal).is_some())
}
