# Hands Julia's large BLAS and LAPACK calls to Hoist, and leaves the rest with the library that has them now.
let
    # Loading LinearAlgebra sets up the table that Hoist changes. This way adds no name to Main.
    Base.require(Base.PkgId(Base.UUID("37e2e46d-f89d-539d-b4ee-838fcccc9c8e"), "LinearAlgebra"))
    loader = Base.Libc.Libdl
    library = loader.dlopen(joinpath(@__DIR__, "..", "libhoist.so.0"))
    # A handle points at the library's address. The fourth word of the ELF header there is its entry point.
    start = unsafe_load(Ptr{Ptr{UInt}}(library))
    ccall(Ptr{Cvoid}(start + unsafe_load(start, 4)), Cstring, (Cstring,), "enable")
    nothing
end
