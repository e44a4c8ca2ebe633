package sluice.client;

import java.time.Duration;
import java.util.function.Consumer;

/** The options of a learn call. Start from {@link #DEFAULTS}; each method returns a changed copy. */
public final class LearnOptions {
  public static final LearnOptions DEFAULTS = new LearnOptions(null, null, null, 1);

  final Duration timeout;
  final Consumer<Rejection> onRejected;
  final String producer;
  final long sequence;

  private LearnOptions(Duration timeout, Consumer<Rejection> onRejected, String producer, long sequence) {
    this.timeout = timeout;
    this.onRejected = onRejected;
    this.producer = producer;
    this.sequence = sequence;
  }

  /** Limits the whole call. */
  public LearnOptions withTimeout(Duration limit) {
    return new LearnOptions(limit, onRejected, producer, sequence);
  }

  /** Passes each rejected example to {@code handler}, perhaps on another thread, in place of a RejectedException. */
  public LearnOptions onRejected(Consumer<Rejection> handler) {
    return new LearnOptions(timeout, handler, producer, sequence);
  }

  /** Numbers the examples as an earlier call did, so that those it delivered are not learned again. */
  public LearnOptions resuming(String name, long first) {
    if (name.isEmpty() || first < 1) {
      throw new IllegalArgumentException("to resume, give a producer's name and a sequence of 1 or more");
    }
    return new LearnOptions(timeout, onRejected, name, first);
  }
}
