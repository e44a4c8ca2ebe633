package sluice.client;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.UUID;

/**
 * Lends each producer to one call at a time. A model remembers a bounded number of producers, so a new one
 * for every small call would push out those of other clients.
 */
final class Producers {
  private static final int MOST_IDLE = 256;

  /** A producer's name, and its next sequence number for a model. */
  record Producer(String model, String name, long sequence) {
    static Producer fresh(String model) {
      return new Producer(model, UUID.randomUUID().toString(), 1);
    }
  }

  private final Deque<Producer> idle = new ArrayDeque<>();

  synchronized Producer borrow(String model) {
    for (Iterator<Producer> each = idle.iterator(); each.hasNext(); ) {
      Producer producer = each.next();
      if (producer.model().equals(model)) {
        each.remove();
        return producer;
      }
    }
    return Producer.fresh(model);
  }

  synchronized void giveBack(Producer producer) {
    idle.addFirst(producer);
    if (idle.size() > MOST_IDLE) {
      idle.removeLast();
    }
  }
}
