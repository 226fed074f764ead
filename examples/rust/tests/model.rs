use sampler::greedy;

/// $LOGITS names a dump of a real model. Each line has the expected token, and then the logits.
#[test]
fn agrees_with_the_model() {
    let Ok(path) = std::env::var("LOGITS") else {
        println!("SKIP: LOGITS is not set");
        return;
    };
    let dump = std::fs::read_to_string(path).unwrap();
    assert!(!dump.is_empty());
    for line in dump.lines() {
        let (token, logits) = line.split_once(' ').unwrap();
        let logits: Vec<f32> = logits.split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(greedy(&logits), Some(token.parse().unwrap()));
    }
}
