//! The plumbing that every owner of state shares.

/// Declares a struct with private fields. It also gets `restore` and `parts`, with which the store builds it from its
/// fields and takes it apart again, in the order in which they are declared.
macro_rules! owner {
    ($(#[$attribute:meta])* pub struct $name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$attribute])*
        pub struct $name { $($(#[$doc])* $field: $kind,)* }

        impl $name {
            #[allow(clippy::too_many_arguments, reason = "it takes each field")]
            pub fn restore($($field: $kind),*) -> Self { Self { $($field),* } }
            pub fn parts(self) -> ($($kind,)*) { ($(self.$field,)*) }
        }
    };
}
