//! Reads a model file: a zip of flat `.npy` arrays, one of them a JSON header.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use num_traits::FromBytes;
use serde::Deserialize;
use zip::ZipArchive;

use super::linear_model::{LinearModel, Parameters};
use super::model::Model;
use crate::text::{Analyzer, NgramSpec, Normalizer, TokenRule, Tokenizer, Vectorizer, Vocabulary};
use crate::{Error, Result, memory};

const FORMAT: &str = "fastig.TextModel";
const VERSION: u64 = 1;
const MAX_HEADER_BYTES: usize = 1 << 28;
const MAX_ARRAY_BYTES: usize = 1 << 31;
/// An upper bound of the bytes that precede the values in a `.npy` file.
const MAX_PREFIX_BYTES: usize = 1024;

type ReadResult<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A type of value in a `.npy` array.
trait Element: FromBytes<Bytes: Pod> {
    const DTYPE: &str;
}

impl Element for u8 {
    const DTYPE: &str = "|u1";
}

impl Element for f32 {
    const DTYPE: &str = "<f4";
}

impl Element for f64 {
    const DTYPE: &str = "<f8";
}

/// The keys that every version has.
#[derive(Deserialize)]
struct Identity {
    format: String,
    version: u64,
}

#[derive(Deserialize)]
struct Header {
    classes: Vec<String>,
    grouped: bool,
    n_views: usize,
    n_features: usize,
    vectorizer: Option<VectorizerHeader>,
}

#[derive(Deserialize)]
struct VectorizerHeader {
    tokenizer: String,
    analyzer: String,
    lowercase: bool,
    stem: Option<String>,
    cross_boundaries: bool,
    stop_words: Vec<String>,
    unicode_version: String,
    ngram_range: (usize, usize),
    binary: bool,
    terms: Vec<String>,
}

/// A file that is valid as far as it can be read.
enum Contents {
    Model(Box<Model>),
    NewerVersion(u64),
}

impl Model {
    /// Reads a file that Python's `TextModel.save` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display();
        let file = File::open(&path)
            .map_err(|error| Error::Invalid(format!("cannot open {name}: {error}")))?;
        match read_contents(BufReader::new(file)) {
            Ok(Contents::Model(model)) => Ok(*model),
            Ok(Contents::NewerVersion(version)) => Err(Error::Invalid(format!(
                "{name} has format version {version}, and this crate reads {VERSION}. Upgrade \
                 fastig-core"
            ))),
            Err(error) => Err(match error.downcast_ref() {
                Some(error @ Error::OutOfMemory { .. }) => error.clone(),
                _ => Error::Invalid(format!(
                    "{name} was not written by TextModel.save, or is damaged: {error}"
                )),
            }),
        }
    }
}

fn read_contents(file: impl Read + Seek) -> ReadResult<Contents> {
    let mut archive = ZipArchive::new(file)?;
    let json: Vec<u8> = read_array(&mut archive, "header", MAX_HEADER_BYTES)?;
    match serde_json::from_slice(&json)? {
        Identity { format, .. } if format != FORMAT => {
            return Err(format!("the header's format is {:.60}", format.escape_debug()).into());
        }
        Identity { version: VERSION, .. } => {}
        Identity { version: 0, .. } => return Err("the header has an invalid version: 0".into()),
        Identity { version, .. } => return Ok(Contents::NewerVersion(version)),
    }
    let Header { classes, grouped, n_views, n_features, vectorizer } =
        serde_json::from_slice(&json)?;

    let output_count = classes.len() * (1 + usize::from(grouped));
    let scale_bytes = n_views.saturating_mul(n_features).saturating_mul(size_of::<f32>());
    let weight_bytes = scale_bytes.saturating_mul(output_count);
    let intercept_bytes = output_count * size_of::<f64>();
    let gain_bytes = classes.len().saturating_mul(classes.len() * size_of::<f64>());
    let sizes = [scale_bytes, weight_bytes, intercept_bytes, gain_bytes];
    if sizes.into_iter().fold(0, usize::saturating_add) > MAX_ARRAY_BYTES {
        return Err(
            format!("the model's arrays exceed the limit of {MAX_ARRAY_BYTES} bytes").into()
        );
    }
    let linear = LinearModel::new(Parameters {
        view_count: n_views,
        feature_count: n_features,
        class_count: classes.len(),
        grouped,
        scales: &read_array(&mut archive, "scales", scale_bytes)?,
        weights: &read_array(&mut archive, "weights", weight_bytes)?,
        intercepts: &read_array(&mut archive, "intercepts", intercept_bytes)?,
        gains: &read_array(&mut archive, "gains", gain_bytes)?,
    })?;
    if let Some(VectorizerHeader { terms, .. }) = &vectorizer
        && terms.len() != n_features
    {
        return Err(format!("the header has {} terms, not {n_features}", terms.len()).into());
    }
    let vectorizer = vectorizer.map(build_vectorizer).transpose()?;
    Ok(Contents::Model(Box::new(Model { classes, vectorizer, linear })))
}

/// An array that exceeds `max_bytes` is rejected before it is decompressed.
fn read_array<T: Element>(
    archive: &mut ZipArchive<impl Read + Seek>,
    name: &str,
    max_bytes: usize,
) -> ReadResult<Vec<T>> {
    let member =
        archive.by_name(&format!("{name}.npy")).map_err(|error| format!("{name}.npy: {error}"))?;
    let size = member.size();
    if size > (max_bytes + MAX_PREFIX_BYTES) as u64 {
        return Err(
            format!("{name} has {size} bytes, which exceeds the limit of {max_bytes}").into()
        );
    }
    // Reading to the end verifies the member's CRC before anything in it is parsed.
    let mut content = memory::with_capacity(size as usize + 1)?;
    member.take(size + 1).read_to_end(&mut content)?;
    let values = get_values::<T>(&content).filter(|_| content.len() as u64 == size);
    let values = values.ok_or_else(|| format!("{name} is not a flat array of {}", T::DTYPE))?;
    Ok(memory::collect(values.iter().map(T::from_le_bytes))?)
}

/// The values of a version 1.0 `.npy` file, if it declares a flat array of that many `T`.
fn get_values<T: Element>(content: &[u8]) -> Option<&[T::Bytes]> {
    let (&length, rest) = content.strip_prefix(b"\x93NUMPY\x01\x00")?.split_first_chunk()?;
    let (fields, values) = rest.split_at_checked(u16::from_le_bytes(length).into())?;
    let (fields, values) = (str::from_utf8(fields).ok()?, bytemuck::try_cast_slice(values).ok()?);
    let expected = [format!("'descr': '{}'", T::DTYPE), format!("'shape': ({},)", values.len())];
    expected.iter().all(|field| fields.contains(field)).then_some(values)
}

fn build_vectorizer(header: VectorizerHeader) -> Result<Vectorizer> {
    let analyzer = Analyzer::from_name(&header.analyzer)?;
    let rule = TokenRule::from_name_or_pattern(&header.tokenizer, &header.unicode_version)?;
    let tokenizer = Tokenizer { rule, analyzer, lowercase: header.lowercase };
    let normalizer = Normalizer::new(tokenizer, &header.stop_words, header.stem.as_deref())?;
    let ngrams = NgramSpec::new(analyzer, header.ngram_range.0..=header.ngram_range.1)?;
    let vocabulary = Arc::new(Vocabulary::from_terms(&header.terms, ngrams)?);
    Ok(Vectorizer::new(Arc::new(normalizer), vocabulary, header.cross_boundaries, header.binary))
}
