//! Compiles the protocol with protox, so that building needs no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=protos");
    let services =
        ["documents.proto", "embedder.proto", "indexer.proto", "supervisor.proto", "walker.proto"];
    tonic_prost_build::compile_fds(protox::compile(services, ["protos"])?)?;
    Ok(())
}
