//! Builds a corpus from batches of texts, in parallel.

use std::sync::{Arc, Mutex};

use super::forms::{Chunk, ChunkWriter, FormInterner};
use super::normalize::{Normalizer, STOP_WORD};
use super::{Corpus, GAP, remap_ids, split_by_size};
use crate::error::ensure;
use crate::memory::split_mut;
use crate::text::tokenize::Text;
use crate::{Result, Workers, memory};

const CHUNK_BYTES: usize = 1 << 16;

/// Collects texts batch by batch, and keeps only the ids of their tokens.
pub struct CorpusBuilder {
    normalizer: Arc<Normalizer>,
    interners: Vec<FormInterner>,
    rows: usize,
    tagged: bool,
    cross_boundaries: bool,
}

impl CorpusBuilder {
    /// Creates an empty builder. Unless `cross_boundaries`, each sentence end and each stop word
    /// becomes a gap, which no n-gram crosses.
    pub fn new(normalizer: Arc<Normalizer>, cross_boundaries: bool) -> Self {
        Self { normalizer, interners: Vec::new(), rows: 0, tagged: false, cross_boundaries }
    }

    /// Adds a row for each text. `tags` holds each text's part-of-speech tags, one per token,
    /// which follow its words after a gap.
    pub fn add_texts(
        &mut self,
        texts: &[Text<'_>],
        tags: Option<&[Vec<String>]>,
        workers: &Workers,
    ) -> Result<()> {
        let (n_texts, n_tag_lists) = (texts.len(), tags.map_or(texts.len(), <[_]>::len));
        ensure!(n_tag_lists == n_texts, "len(tags) is {n_tag_lists} but len(texts) is {n_texts}");
        let mut offsets = memory::with_capacity(texts.len() + 1)?;
        offsets.push(0);
        for (row, text) in texts.iter().enumerate() {
            offsets.push(offsets[row] + text.byte_len() + 1);
        }

        let idle = Mutex::new(std::mem::take(&mut self.interners));
        let take_interner =
            || Ok((idle.lock().ok().and_then(|mut idle| idle.pop())).unwrap_or_default());
        let chunks = split_by_size(&offsets, CHUNK_BYTES);
        let work = 3 * offsets[texts.len()];
        let (_, used) = workers.map_with(work, chunks, take_interner, |forms, rows| {
            let bytes = offsets[rows.end] - offsets[rows.start];
            let corpus_rows = self.rows + rows.start..self.rows + rows.end;
            let mut writer = ChunkWriter::new(forms, corpus_rows, bytes, workers)?;
            for row in rows {
                (self.normalizer.tokenizer).tokenize(
                    &texts[row],
                    self.cross_boundaries,
                    &mut writer,
                );
                if let Some(tags) = tags {
                    writer.write_tags(&tags[row]);
                }
                writer.end_row()?;
            }
            writer.finish()
        })?;
        self.interners = idle.into_inner().expect("no thread panicked");
        self.interners.extend(used);
        self.rows += texts.len();
        self.tagged |= tags.is_some();
        Ok(())
    }

    /// Returns the corpus of all added texts, and resets the builder.
    pub fn build(&mut self, workers: &Workers) -> Result<Corpus> {
        let empty = Self::new(self.normalizer.clone(), self.cross_boundaries);
        std::mem::replace(self, empty).into_corpus(workers)
    }

    fn into_corpus(mut self, workers: &Workers) -> Result<Corpus> {
        let (words, mut ids) =
            (self.normalizer).normalize_forms(&self.interners, self.tagged, workers)?;
        if !self.cross_boundaries {
            let stop_word_ids = ids.iter_mut().flatten().filter(|id| **id == STOP_WORD);
            stop_word_ids.for_each(|id| *id = GAP);
        }
        let mut chunks = Vec::new();
        for (forms, ids) in self.interners.iter_mut().zip(&ids) {
            chunks.extend(forms.chunks.drain(..).map(|chunk| (chunk, ids)));
        }
        chunks.sort_unstable_by_key(|(chunk, _)| chunk.first_row);
        let work = chunks.iter().map(|(chunk, _)| chunk.tokens.len()).sum();
        if ids.iter().any(|ids| ids.contains(&STOP_WORD)) {
            workers.map(work, &mut chunks, |(chunk, ids)| {
                remove_stop_words(chunk, ids);
                Ok(())
            })?;
        }

        let mut starts = memory::with_capacity(self.rows + 1)?;
        starts.push(0);
        for (chunk, _) in &chunks {
            let offset = starts[starts.len() - 1];
            starts.extend(chunk.row_ends.iter().map(|end| offset + end));
        }
        let mut tokens = memory::zeros(starts[self.rows])?;
        let sizes = memory::collect(chunks.iter().map(|(chunk, _)| chunk.tokens.len()))?;
        let parts = split_mut(&mut tokens, sizes.into_iter()).zip(chunks);
        workers.map(work, parts, |(part, (chunk, ids))| {
            remap_ids(&chunk.tokens, ids, part);
            Ok(())
        })?;
        Corpus::new(Arc::new(words), tokens, starts, self.tagged)
    }
}

fn remove_stop_words(chunk: &mut Chunk, ids: &[u32]) {
    let (mut start, mut kept) = (0, 0);
    for end in &mut chunk.row_ends {
        for position in start..*end {
            let form = chunk.tokens[position];
            chunk.tokens[kept] = form;
            kept += usize::from(ids.get(form as usize) != Some(&STOP_WORD));
        }
        start = std::mem::replace(end, kept);
    }
    chunk.tokens.truncate(kept);
}
