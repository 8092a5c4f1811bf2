//! The order of elimination and the layout of a Cholesky factor, and faer's factorisation into it.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{
    SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Par, Side};

use crate::limits;
use crate::numeric::linalg;

/// Neighbouring columns of a factor that have the same rows below them. Their values are one
/// column-major block: a square on the diagonal, of which the lower half is used, and those rows.
#[derive(Debug)]
pub(super) struct Supernode {
    pub(super) start: usize,
    pub(super) width: usize,
    /// Its part of [`Symbolic::rows`].
    pub(super) below: Range<usize>,
    /// Where its block starts among the factor's values.
    pub(super) offset: usize,
}

impl Supernode {
    pub(super) fn height(&self) -> usize {
        self.width + self.below.len()
    }

    pub(super) fn block(&self) -> Range<usize> {
        self.offset..self.offset + self.width * self.height()
    }
}

#[derive(Debug)]
pub(super) struct Symbolic {
    pub(super) supernodes: Vec<Supernode>,
    /// The positions of the rows below each supernode, rising.
    pub(super) rows: Vec<u32>,
    /// The supernode that holds the column at each position.
    pub(super) owners: Vec<u32>,
    /// The position of each index.
    pub(super) positions: Vec<u32>,
    /// The values in a factor.
    pub(super) size: usize,
    pub(super) work: usize,
    pub(super) method: Method,
}

#[derive(Debug)]
pub(super) enum Method {
    /// One supernode, in the matrix's own order.
    Dense,
    /// One supernode for each row, in the same order, as for the effects of a single factor.
    Diagonal,
    Sparse(Box<SymbolicCholesky<u32>>),
}

/// Rows up to which a dense factor is quicker, unless the matrix is diagonal.
const DENSE_ROWS: usize = 24;

impl Symbolic {
    /// Analyses the lower triangle whose rows begin at `starts` among `columns`.
    pub(super) fn new([starts, columns]: [&[u32]; 2]) -> Self {
        let n = starts.len() - 1;
        let in_order = || (0..n as u32).collect();
        if columns.len() == n && n > 1 {
            let alone = |at| Supernode { start: at, width: 1, below: 0..0, offset: at };
            return Self::of((0..n).map(alone).collect(), Vec::new(), in_order(), Method::Diagonal);
        }
        if n <= DENSE_ROWS || columns.len() == n * (n + 1) / 2 {
            let whole = Supernode { start: 0, width: n, below: 0..0, offset: 0 };
            return Self::of(vec![whole], Vec::new(), in_order(), Method::Dense);
        }
        // A lower triangle by rows is the upper triangle by columns, which is how faer reads it.
        let upper = SymbolicSparseColMatRef::new_checked(n, n, starts, None, columns);
        let ordering = SymmetricOrdering::Amd;
        let analysis =
            factorize_symbolic_cholesky(upper, Side::Upper, ordering, Default::default());
        let Ok(cholesky) = analysis else {
            // The factor has more entries than can be counted.
            let size = u32::MAX as usize;
            return Self {
                size,
                work: size,
                ..Self::of(Vec::new(), Vec::new(), Vec::new(), Method::Dense)
            };
        };
        let (supernodes, rows) = layout(cholesky.raw());
        let order = cholesky.perm().expect("an ordering was asked for");
        let positions = order.arrays().1.to_vec();
        Self::of(supernodes, rows, positions, Method::Sparse(Box::new(cholesky)))
    }

    fn of(supernodes: Vec<Supernode>, rows: Vec<u32>, positions: Vec<u32>, method: Method) -> Self {
        let owners =
            supernodes.iter().zip(0..).flat_map(|(node, k)| std::iter::repeat_n(k, node.width));
        let heights = supernodes.iter().flat_map(|node| node.below.len() + 1..=node.height());
        Self {
            owners: owners.collect(),
            size: supernodes.last().map_or(0, |last| last.block().end),
            work: heights.map(|height| height * (height + 1) / 2).sum(),
            supernodes,
            rows,
            positions,
            method,
        }
    }

    /// Where the entry in the rows at positions `p` and `q` is among a factor's values.
    /// The factor must have that entry, as it has each of the matrix's.
    pub(super) fn place(&self, p: usize, q: usize) -> usize {
        let (row, column) = (p.max(q), p.min(q));
        let node = &self.supernodes[self.owners[column] as usize];
        let down = if row < node.start + node.width {
            row - node.start
        } else {
            node.width + self.rows[node.below.clone()].partition_point(|&own| (own as usize) < row)
        };
        node.offset + (column - node.start) * node.height() + down
    }

    /// The factor of the matrix with these `values` in the slots of the `rows` that were analysed.
    /// If it is not positive definite there is none, or its diagonal is not all positive.
    pub(super) fn factorise(&self, rows: [&[u32]; 2], values: &[f64]) -> Option<Vec<f64>> {
        if self.size > limits::STORED_VALUES {
            return None;
        }
        match &self.method {
            Method::Dense => dense_factor(rows, values),
            Method::Diagonal => Some(values.iter().map(|value| value.sqrt()).collect()),
            Method::Sparse(cholesky) => sparse_factor(cholesky, rows, values),
        }
    }
}

fn dense_factor([starts, columns]: [&[u32]; 2], values: &[f64]) -> Option<Vec<f64>> {
    let n = starts.len() - 1;
    let mut factor = vec![0.0; n * n];
    for (row, ends) in starts.windows(2).enumerate() {
        for slot in ends[0] as usize..ends[1] as usize {
            factor[row * n + columns[slot] as usize] = values[slot];
        }
    }
    if !linalg::cholesky(&mut factor, n) {
        return None;
    }
    // The transpose of a row-major triangle is that triangle in column-major order.
    linalg::mirror_lower(&mut factor, n);
    Some(factor)
}

fn sparse_factor(
    cholesky: &SymbolicCholesky<u32>,
    [starts, columns]: [&[u32]; 2],
    values: &[f64],
) -> Option<Vec<f64>> {
    let n = starts.len() - 1;
    let mut factor = vec![0.0; cholesky.len_val()];
    let upper = SymbolicSparseColMatRef::new_checked(n, n, starts, None, columns);
    let needed = cholesky.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
    let outcome = cholesky.factorize_numeric_llt(
        &mut factor,
        SparseColMatRef::new(upper, values),
        Side::Upper,
        Default::default(),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(needed)),
        Default::default(),
    );
    outcome.is_ok().then_some(factor)
}

/// faer's two layouts as one: each column of a simplicial factor is a supernode by itself.
fn layout(raw: &SymbolicCholeskyRaw<u32>) -> (Vec<Supernode>, Vec<u32>) {
    match raw {
        SymbolicCholeskyRaw::Simplicial(factor) => {
            let column = |(start, ends): (usize, &[u32])| {
                let offset = ends[0] as usize;
                Supernode { start, width: 1, below: offset + 1..ends[1] as usize, offset }
            };
            let columns = factor.col_ptr().windows(2).enumerate().map(column);
            (columns.collect(), factor.row_idx().to_vec())
        }
        SymbolicCholeskyRaw::Supernodal(factor) => {
            let supernode = |k: usize| {
                let start = factor.supernode_begin()[k] as usize;
                let first_row = factor.col_ptr_for_row_idx()[k] as usize;
                Supernode {
                    start,
                    width: factor.supernode_end()[k] as usize - start,
                    below: first_row..first_row + factor.supernode(k).pattern().len(),
                    offset: factor.col_ptr_for_val()[k] as usize,
                }
            };
            ((0..factor.n_supernodes()).map(supernode).collect(), factor.row_idx().to_vec())
        }
    }
}
