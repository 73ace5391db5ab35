//! The entry point of the `cauda` command, which `src/cli` implements.

/// Expanding, compiling and long arithmetic make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The allocator is first used before `main`. It would then reserve a gigabyte, which under `ulimit -v`
/// can leave nothing for the heap, and ask for huge pages, which a short script does not need. Its
/// `no_thp` feature is no cure: that denies them to the heap as well.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions to call at start-up, and this one only stores numbers.
#[unsafe(link_section = ".init_array")]
static CONFIGURE_ALLOCATOR: extern "C" fn() = {
    extern "C" fn configure() {
        const KIB_AT_A_TIME: std::ffi::c_long = 32 << 10;
        mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, KIB_AT_A_TIME);
        mimalloc::option_set_enabled(mimalloc::sys::mi_option_allow_thp, false);
    }
    configure
};

fn main() -> std::process::ExitCode {
    let status = cauda::run_command();
    // At exit, the allocator would hand its pages back one range at a time.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    status
}
