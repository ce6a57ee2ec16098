// Fits Weka's J48 to many tables in one virtual machine.
//
// Each input line has tab-separated words: a training ARFF file, a test ARFF file, then J48's options.
// Each output line has the number of inner nodes, then the class probabilities of every test row.

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import weka.classifiers.trees.J48;
import weka.core.Instances;

public class AskJ48 {
    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split("\t");
            J48 tree = new J48();
            tree.setOptions(Arrays.copyOfRange(words, 2, words.length));
            tree.buildClassifier(read(words[0]));

            StringBuilder answer = new StringBuilder().append(tree.measureTreeSize() - tree.measureNumLeaves());
            Instances test = read(words[1]);
            for (int row = 0; row < test.numInstances(); row++) {
                for (double probability : tree.distributionForInstance(test.instance(row))) {
                    answer.append(' ').append(probability);
                }
            }
            System.out.println(answer);
        }
    }

    static Instances read(String path) throws Exception {
        try (BufferedReader file = new BufferedReader(new FileReader(path))) {
            Instances table = new Instances(file);
            table.setClassIndex(table.numAttributes() - 1);
            return table;
        }
    }
}
