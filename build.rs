//! Shortens the program's start on Linux, which is most of what an ordinary event costs. `cargo install --git` would
//! ignore these flags in `.cargo/config.toml`.

#![allow(clippy::print_stdout, reason = "cargo reads it")]

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        // With the unwinder in the program, libgcc_s is not loaded.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
        // At a fixed address, there is nothing to relocate.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
