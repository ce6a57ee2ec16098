//! Runs core work without the GIL, where Ctrl-C can stop it.

use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use sapwood::{Error, Run};

/// The Python exception for an error of the core.
pub fn translate(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(error.to_string()),
    }
}

/// Work of fewer steps than this ends sooner than a thread wakes. A step is one cell's share of a fit.
const STEPS_PER_THREAD: usize = 2_500;
/// Work of fewer steps than this ends too soon for anyone to interrupt it.
const UNWATCHED_STEPS: usize = 50_000;
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// Runs `work`, of about `steps` steps, on as many of `threads` threads as pay.
///
/// Python handles signals only on its own thread, so that one watches: it looks for Ctrl-C, and calls
/// `progress` with the number of trees grown so far.
pub fn perform<R: Send>(
    py: Python<'_>,
    steps: usize,
    threads: usize,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&Run) -> sapwood::Result<R> + Send,
) -> PyResult<R> {
    if steps < 2 * STEPS_PER_THREAD || (threads == 1 && steps < UNWATCHED_STEPS) {
        return py.detach(|| work(&Run::default())).map_err(translate);
    }
    py.detach(|| {
        let run = &Run::new(threads.min(steps / STEPS_PER_THREAD));
        let look = || {
            Python::attach(|py| {
                py.check_signals()?;
                progress.iter().try_for_each(|report| report.call1(py, (run.progress(),)).map(drop))
            })
        };
        run.watched(|| work(run), LOOK_EVERY, look)?.map_err(translate)
    })
}
