//! Vector kernels and factorisations.
