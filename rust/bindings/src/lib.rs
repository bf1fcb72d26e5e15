//! `fastig._core`: converts arguments, releases the GIL, calls the core and maps its errors.

mod call;
mod classifier;
mod counting;
mod greedy;
mod linear;
mod matrix;
mod parallel;
mod scoring;
mod text;

use pyo3::prelude::*;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs when the library is loaded: PyO3 allocates before the module's function is called.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static CONFIGURE_ALLOCATOR: extern "C" fn() = {
    /// mimalloc reserves 1 GiB of address space at a time by default, which leaves none for NumPy
    /// under `ulimit -v`. It enlarges later arenas as the heap grows.
    extern "C" fn set_arena_size() {
        const ARENA_KIB: std::ffi::c_long = 128 * 1024;
        let option = mimalloc::sys::mi_option_arena_reserve;
        // SAFETY: the option is valid, and no other thread uses this allocator yet.
        unsafe { mimalloc::sys::mi_option_set_default(option, ARENA_KIB) };
    }
    set_arena_size
};

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    classifier::register(module)?;
    counting::register(module)?;
    greedy::register(module)?;
    linear::register(module)?;
    matrix::register(module)?;
    parallel::register(module)?;
    scoring::register(module)?;
    text::register(module)?;
    Ok(())
}
