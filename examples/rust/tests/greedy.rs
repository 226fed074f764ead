use sampler::greedy;

#[test]
fn takes_the_largest() {
    assert_eq!(greedy(&[0.1, 2.0, -1.0]), Some(1));
}

#[test]
fn takes_nothing_from_no_logits() {
    assert_eq!(greedy(&[]), None);
}
