//! Finding the draws of a quantity, or of a whole array.

use ndarray::{Array2, ArrayD, ArrayView1};

use super::sample::Draws;
use crate::error::{Error, Result, err};
use crate::model::Key;
use crate::summary::Ranked;

impl Draws {
    /// The name that `key` stands for.
    pub(crate) fn name_of(&self, key: impl Key) -> Result<String> {
        key.owned_key().name(self.model())
    }

    pub(crate) fn named(&self, name: &str) -> Result<&[f64]> {
        if let Some((_, values)) = self.derived.iter().find(|(other, _)| other == name) {
            return Ok(values);
        }
        match self.reported().find(name) {
            Ok(at) => Ok(self.values_of(at)),
            Err(error) => Err(self.why_unknown(name).unwrap_or(error)),
        }
    }

    /// The error for a name that is no quantity, unless it is a slip within a vector parameter.
    fn why_unknown(&self, name: &str) -> Option<Error> {
        let line = self.model().and_then(|model| model.0.find(name));
        if let Some(line) =
            line.filter(|line| line.shape().is_none() && line.declared.prefix.is_none())
        {
            let call = if line.is_outcome() { "sim" } else { "link" };
            let error = err!(UnknownName, "`{name}` is not a parameter; predict it with `{call}`");
            return Some(error.naming([name]));
        }
        let vector = name.split_once('[').map_or(name, |(vector, _)| vector);
        let is_vector = !self.reported().entries(vector).is_empty();
        (!is_vector).then(|| Error::unknown("quantity", name, &self.names()))
    }

    /// The label and the draws of each entry of a vector.
    fn entries(&self, vector: &str) -> Vec<(&str, &[f64])> {
        let mut entries = Vec::new();
        for (name, values) in self.quantities() {
            if let Some(label) = name.strip_prefix(vector).and_then(|rest| rest.strip_prefix('[')) {
                entries.push((label.strip_suffix(']').unwrap_or(label), values));
            }
        }
        entries
    }

    /// The draws of one quantity, with any chains end to end.
    ///
    /// # Errors
    ///
    /// The name is unknown or is a whole vector, which [`array`](Self::array) gives, or the handle
    /// is from another model.
    pub fn get(&self, quantity: impl Key) -> Result<ArrayView1<'_, f64>> {
        self.named(&self.name_of(quantity)?).map(ArrayView1::from)
    }

    /// The draws of a whole vector, with a row for each draw and a column for each of its
    /// [`labels`](Self::labels). A matrix has two axes after that of the draws, and a scalar none.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("y", [1.0, 3.0])])?.with_column("tree", ["elm", "oak"])?;
    /// let model = Model::parse("y ~ dnorm(a[tree], 0.5), a[tree] ~ dnorm(0, 10)", &data)?;
    /// let post = sample_mvn(&map(&model, &data)?, 1000, 42)?;
    /// assert_eq!(post.array("a")?.shape(), [1000, 2]);
    /// assert_eq!(post.array("a")?[[7, 1]], post.get("a[oak]")?[7]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The name is unknown, or the handle is from another model.
    pub fn array(&self, quantity: impl Key) -> Result<ArrayD<f64>> {
        let name = self.name_of(quantity)?;
        let entries = self.entries(&name);
        if entries.is_empty() {
            return Ok(self.get(&name)?.to_owned().into_dyn());
        }
        let mut shape = vec![self.count()];
        match self.report().and_then(|report| report.layout(&name)) {
            Some(layout) => shape.extend(layout.labels.iter().map(Vec::len)),
            None => return Ok(self.side_by_side(entries).into_dyn()),
        }
        let all = self.side_by_side(entries).as_standard_layout().into_owned();
        Ok(all.into_shape_with_order(shape).expect("an array has each of its entries"))
    }

    /// The labels of a vector's entries: `a[oak]` has the label `oak`.
    ///
    /// # Errors
    ///
    /// There is no such vector.
    pub fn labels(&self, vector: impl Key) -> Result<Vec<&str>> {
        let name = self.name_of(vector)?;
        let labels: Vec<&str> = self.entries(&name).into_iter().map(|(label, _)| label).collect();
        if labels.is_empty() {
            return Err(err!(UnknownName, "`{name}` is not a vector parameter").naming([name]));
        }
        Ok(labels)
    }

    /// The labels along each axis of a vector or matrix: its groups, or its positions from 1.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("y", [1.0, 3.0])])?.with_column("tree", ["elm", "oak"])?;
    /// let text = "y ~ dnorm(v[tree, 1] + v[tree, 3], 1), matrix[tree, 3]: v ~ dnorm(0, 1)";
    /// let prior = sample_prior(&Model::parse(text, &data)?, &data, 100, 42)?;
    /// assert_eq!(prior.array("v")?.shape(), [100, 2, 3]);
    /// assert_eq!(prior.axes("v")?, [vec!["elm", "oak"], vec!["1", "2", "3"]]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There is no such vector or matrix.
    pub fn axes(&self, array: impl Key) -> Result<Vec<Vec<&str>>> {
        let name = self.name_of(array)?;
        match self.report().and_then(|report| report.layout(&name)) {
            Some(layout) => Ok(layout
                .labels
                .iter()
                .map(|axis| axis.iter().map(String::as_str).collect())
                .collect()),
            None => Ok(vec![self.labels(name)?]),
        }
    }

    /// Everything, with a row for each draw and a column for each of the [`names`](Self::names).
    pub fn matrix(&self) -> Array2<f64> {
        self.side_by_side(self.quantities().collect())
    }

    fn side_by_side(&self, quantities: Vec<(&str, &[f64])>) -> Array2<f64> {
        let columns: Vec<&[f64]> = quantities.into_iter().map(|(_, values)| values).collect();
        Array2::from_shape_vec((columns.len(), self.count()), columns.concat())
            .expect("each quantity has every draw")
            .reversed_axes()
    }

    /// The share of draws in which a quantity is above `threshold`.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), or the threshold is NaN.
    pub fn prob_above(&self, quantity: impl Key, threshold: f64) -> Result<f64> {
        if threshold.is_nan() {
            return Err(err!(Setting, "the threshold is NaN"));
        }
        let above = self.get(quantity)?.iter().filter(|&&x| x > threshold).count();
        Ok(above as f64 / self.count() as f64)
    }

    /// The median of a quantity.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get).
    pub fn median(&self, quantity: impl Key) -> Result<f64> {
        self.quantile(quantity, 0.5)
    }

    /// The value below which a share `prob` of a quantity's draws lie: R's type 7 quantile.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), or `prob` is not from 0 to 1.
    pub fn quantile(&self, quantity: impl Key, prob: f64) -> Result<f64> {
        let values = self.get(quantity)?;
        check_quantile(prob)?;
        Ok(Ranked::default().load(values.iter().copied()).quantile(prob))
    }
}

/// Refuses a `prob` that no quantile has.
pub(crate) fn check_quantile(prob: f64) -> Result<()> {
    if (0.0..=1.0).contains(&prob) {
        return Ok(());
    }
    Err(err!(Setting, "`prob` is {prob:?}: a quantile needs one from 0 to 1, such as 0.9"))
}
