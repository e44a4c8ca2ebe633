import static sluice.client.Items.document;
import static sluice.client.Items.example;

import java.util.List;
import sluice.client.SluiceClient;

/** Learns a few synthetic reviews and scores new ones. Start {@code sluice serve} first. */
public final class Quickstart {
  private Quickstart() {}

  public static void main(String[] arguments) {
    String address = System.getenv().getOrDefault("SLUICE_SERVER", "127.0.0.1:7420");
    try (SluiceClient client = SluiceClient.builder(address).build()) {
      var reviews = List.of(
          example("A wonderful story, and great acting", "positive"),
          example("Dull, slow and far too long", "negative"),
          example("I loved every minute", "positive"),
          example("A boring waste of an evening", "negative"));
      System.out.println(client.learn("java-example", reviews).learned() + " examples learned");

      client.score("java-example", List.of(document("I loved the acting"), document("Slow, boring")))
          .forEach(each -> System.out.printf("%s %.2f%n", each.getLabel(), each.getProbability()));
    }
  }
}
