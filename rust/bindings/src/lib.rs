//! `sapwood._core`: arrays in, arrays out, errors translated. `_core.pyi` describes each name.

mod cells;
mod grow;
mod input;
mod level_wise;
mod prune;
mod tree;
mod work;

use pyo3::prelude::*;

/// Growing makes and frees several small buffers per node, which the system allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("DEBUG_BUILD", cfg!(debug_assertions))?;
    cells::register(module)?;
    input::register(module)?;
    grow::register(module)?;
    level_wise::register(module)?;
    prune::register(module)?;
    tree::register(module)?;
    Ok(())
}
