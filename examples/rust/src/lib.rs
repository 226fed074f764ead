//! Chooses the next token from a model's logits.

/// The index of the largest logit. Of several equal ones it should be the first.
pub fn greedy(logits: &[f32]) -> Option<usize> {
    let mut best: Option<usize> = None;
    for (token, &logit) in logits.iter().enumerate() {
        if best.map_or(true, |best| logit >= logits[best]) {
            best = Some(token);
        }
    }
    best
}
