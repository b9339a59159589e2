//! Indices into an experiment's tables. Each table has its own index type, so the compiler rejects a mix-up.

macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// Wraps a zero-based `index`.
            #[inline]
            pub fn new(index: usize) -> Self {
                debug_assert!(u32::try_from(index).is_ok());
                Self(index as u32)
            }

            /// The zero-based index.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

define_id! {
    /// A gene of a [`Catalog`](crate::Catalog).
    GeneId
}
define_id! {
    /// A transcript of a [`Catalog`](crate::Catalog).
    TranscriptId
}
define_id! {
    /// An equivalence class: a set of transcripts with which some reads are compatible.
    ClassId
}
define_id! {
    /// A sample of an [`Experiment`](crate::Experiment).
    SampleId
}
