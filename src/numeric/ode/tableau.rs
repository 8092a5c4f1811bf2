//! Two Runge-Kutta methods of one shape, so that one loop and one adjoint serve both.

pub(crate) const STAGES: usize = 6;

/// A number for each stage of a step.
pub(crate) type Stages = [f64; STAGES];

/// Stage `i` is at `t + c[i] h` and `y + h (a[i] . k + diagonal k[i])`, where `k` are the stages'
/// rates. The first stage is always the step's start.
pub(super) struct Tableau {
    pub(super) a: [[f64; STAGES]; STAGES],
    pub(super) diagonal: f64,
    pub(super) b: [f64; STAGES],
    pub(super) c: [f64; STAGES],
    /// The weights of the lower-order result. The last is of the rate at the step's end.
    pub(super) embedded: [f64; STAGES + 1],
    /// The estimated error goes as the step to this power.
    pub(super) error_order: i64,
}

/// Order 5: Dormand and Prince (1980).
pub(super) const EXPLICIT: Tableau = Tableau {
    a: [
        [0.0; STAGES],
        [1.0 / 5.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [3.0 / 40.0, 9.0 / 40.0, 0.0, 0.0, 0.0, 0.0],
        [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0, 0.0, 0.0, 0.0],
        [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0, 0.0, 0.0],
        [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0, 0.0],
    ],
    diagonal: 0.0,
    b: [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
    c: [0.0, 1.0 / 5.0, 3.0 / 10.0, 4.0 / 5.0, 8.0 / 9.0, 1.0],
    embedded: [
        5179.0 / 57600.0,
        0.0,
        7571.0 / 16695.0,
        393.0 / 640.0,
        -92097.0 / 339200.0,
        187.0 / 2100.0,
        1.0 / 40.0,
    ],
    error_order: 5,
};

/// Order 4 and L-stable: the implicit half of ARK4(3)6L, by Kennedy and Carpenter (2003).
pub(super) const IMPLICIT: Tableau = Tableau {
    a: [
        [0.0; STAGES],
        [1.0 / 4.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [8611.0 / 62500.0, -1743.0 / 31250.0, 0.0, 0.0, 0.0, 0.0],
        [5012029.0 / 34652500.0, -654441.0 / 2922500.0, 174375.0 / 388108.0, 0.0, 0.0, 0.0],
        [
            15267082809.0 / 155376265600.0,
            -71443401.0 / 120774400.0,
            730878875.0 / 902184768.0,
            2285395.0 / 8070912.0,
            0.0,
            0.0,
        ],
        [82889.0 / 524892.0, 0.0, 15625.0 / 83664.0, 69875.0 / 102672.0, -2260.0 / 8211.0, 0.0],
    ],
    diagonal: 1.0 / 4.0,
    b: [82889.0 / 524892.0, 0.0, 15625.0 / 83664.0, 69875.0 / 102672.0, -2260.0 / 8211.0, 0.25],
    c: [0.0, 1.0 / 2.0, 83.0 / 250.0, 31.0 / 50.0, 17.0 / 20.0, 1.0],
    embedded: [
        4586570599.0 / 29645900160.0,
        0.0,
        178811875.0 / 945068544.0,
        814220225.0 / 1159782912.0,
        -3700637.0 / 11593932.0,
        61727.0 / 225920.0,
        0.0,
    ],
    error_order: 4,
};
